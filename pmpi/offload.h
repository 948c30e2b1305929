/* Runs one of the program's sums as a coll on its communicator's team, and waits for it. */
#ifndef WN_PMPI_OFFLOAD_H
#define WN_PMPI_OFFLOAD_H

#include "pmpi/comm.h"

/* Returns an MPI error code, which has been raised on the communicator. With @defers, this rank
 * would rather pass the sum on. If all ranks would, nothing is added, and @is_deferred says so. */
int wn_offload(const wn_runtime_t *runtime, wn_comm_t *comm, const wn_call_t *call, bool defers,
               bool *is_deferred);

#endif
