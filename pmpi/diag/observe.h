/* WINNOW_MODE=observe: the real MPI makes each sum, and we note what Winnow would have gained.
 *
 * Every call is timed, and a few are sampled. In those, the ranks read their buffers and then meet,
 * which tells the wait for late ranks from the time of the sum itself. The calls in between count
 * as like the latest sample. Samples go by the call's number among those of its collective and size
 * on its communicator, so all ranks take the same. */
#ifndef WN_PMPI_DIAG_OBSERVE_H
#define WN_PMPI_DIAG_OBSERVE_H

#include "pmpi/policy/mpi_call.h"
#include "pmpi/runtime.h"

/* Returns an MPI error code. */
int wn_observe(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call, const wn_datatype_t *element);

#endif
