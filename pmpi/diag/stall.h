/* Stalls of the sums on a communicator. */
#ifndef WN_PMPI_DIAG_STALL_H
#define WN_PMPI_DIAG_STALL_H

#include "agg/owner/stall.h"

#include <mpi.h>

/* For a wait in one of the real MPI's collectives. */
extern const wn_stall_ops_t wn_stall_in_mpi;

/* Completes @stall for a sum on @handle, to which WINNOW_TIMEOUT applies if it @may_time_out. */
wn_stall_t wn_mpi_stall(wn_stall_t stall, MPI_Comm handle, bool may_time_out);

static inline MPI_Comm wn_stall_comm(const wn_stall_t *stall)
{
    return (MPI_Comm)stall->handle;
}

#endif
