/* Staging: a sum that is not offloaded reaches the real MPI through a copy in host memory. */
#ifndef WN_PMPI_POLICY_HOST_COPY_H
#define WN_PMPI_POLICY_HOST_COPY_H

#include "cuda/device.h"
#include "pmpi/policy/mpi_call.h"
#include "pmpi/runtime.h"

/* One buffer of the program's. */
typedef struct {
    void *address;
    wn_location_t location;
    void *copy; /* NULL if it is in host memory */
} wn_host_copy_buffer_t;

typedef struct {
    const wn_runtime_t *runtime;
    size_t input_bytes;
    size_t result_bytes;
    wn_host_copy_buffer_t source;
    wn_host_copy_buffer_t target;
} wn_host_copy_t;

/* Whether the real MPI says that it takes device buffers. */
bool wn_mpi_knows_cuda(void);

/* Points @mpi_call at host copies of those of its buffers that are on a device.
 * Call it once CUDA is loaded. Both give an MPI error code, which has been raised. */
int wn_host_copy_in(wn_host_copy_t *stage, const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                    const wn_datatype_t *element);

/* After any wn_host_copy_in(). Copies the result back, unless the call has failed with @error. */
int wn_host_copy_out(wn_host_copy_t *stage, const wn_mpi_call_t *mpi_call, int error);

/* In place of that, if there is no result. All zeros may be cleaned up too. */
void wn_host_copy_cleanup(wn_host_copy_t *stage);

/* Moves @block to @buffer, in the same kind of memory. On a GPU, the two must not overlap. */
wn_status_t wn_move_block(const wn_runtime_t *runtime, void *buffer, const void *block,
                          size_t bytes);

#endif
