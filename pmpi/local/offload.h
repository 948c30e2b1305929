/* Runs one of the program's sums through shared memory, if its communicator lies on one host. */
#ifndef WN_PMPI_LOCAL_OFFLOAD_H
#define WN_PMPI_LOCAL_OFFLOAD_H

#include "pmpi/runtime.h"

/* It is the same on all ranks. */
typedef enum {
    WN_LOCAL_DONE,      /* the sum was made, or has failed */
    WN_LOCAL_ABSENT,    /* the communicator has no local team */
    WN_LOCAL_DECLINED,  /* it is for the network path, or the real MPI if it is small */
    WN_LOCAL_OTHER_OP,  /* it is for the real MPI, because some rank does not know its op */
    WN_LOCAL_OTHER_GPU, /* or because some rank has loaded a GPU runtime other than CUDA */
} wn_local_verdict_t;

typedef struct {
    wn_call_t call;
    MPI_Comm handle;
    bool is_op_unknown;

    /* It is at or above the threshold for WINNOW_MIN_BYTES, so WINNOW_THRESHOLD, WINNOW_TIMEOUT
     * and plans apply to it. */
    bool is_large;
} wn_local_request_t;

/* With WN_LOCAL_DONE, @error is an MPI error code, which has been raised on the communicator. */
wn_local_verdict_t wn_local_offload(const wn_runtime_t *runtime, wn_local_request_t *request,
                                    int *error);

#endif
