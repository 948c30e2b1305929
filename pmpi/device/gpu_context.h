/* A GPU context is all that a call needs on one GPU. Calls borrow them from the process, so memory
 * grows with the calls that run at once, and not with the communicators. None is ever freed. */
#ifndef WN_PMPI_DEVICE_GPU_CONTEXT_H
#define WN_PMPI_DEVICE_GPU_CONTEXT_H

#include "agg/mem/gpu/gpu_mem.h"
#include "agg/mem/gpu/ipc_reduce.h"

typedef struct wn_gpu_context {
    struct wn_gpu_context *next; /* among the idle */
    uint64_t context_id;
    wn_device_t *device;

    wn_arena_t *arena; /* NULL until a call is relayed */
    wn_ipc_handle_t handle;
    wn_job_totals_t totals; /* the arena's, as last read */

    wn_gpu_mem_t mem;
} wn_gpu_context_t;

/* Begins a session on the GPU of @location. If it cannot, says why. */
wn_status_t wn_gpu_context_take(wn_location_t location, const wn_codec_t *codec,
                                wn_gpu_context_t **gpu_context_p);

/* Ends the session, and says why if that failed. */
wn_status_t wn_gpu_context_give_back(wn_gpu_context_t *gpu_context);

#endif
