/* Runs one of the program's sums as a coll on its communicator's team, and waits for it. */
#ifndef WN_PMPI_OFFLOAD_H
#define WN_PMPI_OFFLOAD_H

#include "pmpi/comm.h"

typedef enum {
    WN_OFFLOAD_DONE,      /* the sum was made, or has failed */
    WN_OFFLOAD_DENSE,     /* all ranks would rather pass it on, by the plan's hybrid rule */
    WN_OFFLOAD_OTHER_GPU, /* some rank has loaded a GPU runtime other than CUDA */
} wn_offload_verdict_t;

/* The verdict is the same on all ranks. With WN_OFFLOAD_DONE, @error is an MPI error code, which
 * has been raised on the communicator. With any other, nothing has been added. */
wn_offload_verdict_t wn_offload(const wn_runtime_t *runtime, wn_comm_t *comm, const wn_call_t *call,
                                bool is_small, int *error);

#endif
