/* The MPI datatypes that Winnow can sum. */
#ifndef WN_PMPI_POLICY_DATATYPE_H
#define WN_PMPI_POLICY_DATATYPE_H

#include "codec/type.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    MPI_Datatype handle;
    wn_type_t type;
    uint8_t parts; /* 2 for a complex number */
    uint8_t size;
} wn_datatype_t;

void wn_datatypes_init(void);

/* NULL if it is not one of ours. */
const wn_datatype_t *wn_datatype_find(MPI_Datatype handle);

#endif
