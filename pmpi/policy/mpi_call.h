/* An allreduce as the program made it, in any language. */
#ifndef WN_PMPI_POLICY_MPI_CALL_H
#define WN_PMPI_POLICY_MPI_CALL_H

#include "include/winnow_types.h"

#include <mpi.h>
#include <stdbool.h>

typedef struct wn_mpi_call {
    const void *source; /* may be C's MPI_IN_PLACE */
    void *target;
    int64_t count;
    MPI_Datatype datatype;
    MPI_Op op;
    MPI_Comm comm;

    /* Makes the call on the real MPI, as the program would have. */
    int (*forward)(const struct wn_mpi_call *mpi_call);

    const winnow_blocks_t *blocks; /* or NULL */
    bool is_offloaded_when_small;
    bool is_staged; /* the buffers above have been replaced by copies */
} wn_mpi_call_t;

#endif
