/* Has a blocking sum carried out: in shared memory, on the network path, or by the real MPI if
 * neither takes it. All ranks go the same way. Both functions return an MPI error code. */
#ifndef WN_PMPI_POLICY_DISPATCH_H
#define WN_PMPI_POLICY_DISPATCH_H

#include "pmpi/policy/mpi_call.h"
#include "pmpi/runtime.h"

/* The first is for an allreduce, and the second for a call that has been through layout.h. */
int wn_dispatch(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call, const wn_datatype_t *element);
int wn_dispatch_with_layout(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                            const wn_datatype_t *element);

#endif
