/* The reductions as Fortran calls them. */
#ifndef WN_PMPI_FORTRAN_H
#define WN_PMPI_FORTRAN_H

#include "pmpi/calls.h"

#include <mpi.h>
#include <stdbool.h>

void wn_fortran_reduction(const wn_fortran_reduction_t *call);

/* Whether this thread is passing a Fortran call on. Another tool's wrapper may lead such a call
 * into our C entry point, which must not count it again. */
bool wn_fortran_is_forwarding(void);

/* mpi_f08 gives NULL for an ierror that was left out. */
static inline int wn_fortran_error(const void *ierror)
{
    return ierror != NULL ? *(const int *)ierror : MPI_SUCCESS;
}

static inline void wn_fortran_return(void *ierror, int error)
{
    if (ierror != NULL) {
        *(int *)ierror = error;
    }
}

#endif
