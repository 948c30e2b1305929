/* MPI_Iallreduce. A progress thread makes it as a blocking sum, on the communicator's shadow. So it
 * takes the same paths as MPI_Allreduce, and has the same bits. */
#ifndef WN_PMPI_ASYNC_IALLREDUCE_H
#define WN_PMPI_ASYNC_IALLREDUCE_H

#include "pmpi/policy/mpi_call.h"
#include "pmpi/runtime.h"

/* Posts the sum, or passes it on. It waits for no other rank, and returns an MPI error code. */
int wn_iallreduce(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                  const wn_datatype_t *element);

#endif
