/* A GPU context has all that a coll needs on one GPU. Colls borrow them from a pool, so memory
 * grows with the colls that run at once, and not with the teams. None is ever freed. */
#ifndef WN_AGG_MEM_GPU_GPU_CONTEXT_H
#define WN_AGG_MEM_GPU_GPU_CONTEXT_H

#include "agg/mem/gpu/gpu_mem.h"
#include "agg/mem/gpu/ipc_reduce.h"

#include <pthread.h>

enum { WN_GPU_BOUNCE_BYTES = 256 * 1024 };

typedef struct wn_gpu_context {
    struct wn_gpu_context *next; /* among the idle ones */
    uint64_t context_id;
    wn_device_t *device;
    uint64_t awaited_mark; /* 0 unless wn_gpu_context_test() is waiting */

    wn_arena_t *arena; /* NULL until the first IPC reduce */
    wn_ipc_handle_t handle;
    wn_job_totals_t totals; /* the arena's, as last read */

    uint8_t *bounce; /* pinned; NULL until a sum needs it */
    wn_gpu_mem_t mem;
} wn_gpu_context_t;

/* Any thread may use a pool. */
typedef struct {
    pthread_mutex_t lock;
    wn_gpu_context_t *idle;
    const wn_codec_t *codec;
} wn_gpu_pool_t;

/* Whether either buffer of @call is on a GPU. */
bool wn_call_is_on_gpu(const wn_call_t *call);

/* Begins a session on the GPU of @location, or logs why it cannot. For @event, see device.h. */
wn_status_t wn_gpu_context_acquire(wn_gpu_pool_t *pool, wn_location_t location, void *event,
                                   wn_gpu_context_t **gpu_p);

/* Returns WN_IN_PROGRESS until the GPU has done the work that was queued before the first call. */
wn_status_t wn_gpu_context_test(wn_gpu_context_t *gpu);

/* Ends the session, and logs why if it has failed. It waits for any work that is still queued. */
wn_status_t wn_gpu_context_release(wn_gpu_pool_t *pool, wn_gpu_context_t *gpu);

#endif
