/* Runs one call on a communicator's engine, to its end. */
#ifndef WN_PMPI_OFFLOAD_H
#define WN_PMPI_OFFLOAD_H

#include "pmpi/comm.h"

/* Gives an MPI error code, which has been raised on @handle. */
int wn_offload(const wn_runtime_t *runtime, wn_comm_t *comm, MPI_Comm handle, wn_call_t *call);

#endif
