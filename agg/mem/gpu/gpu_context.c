#include "agg/mem/gpu/gpu_context.h"

#include "cuda/load.h"

#include <stdlib.h>

bool wn_call_is_on_gpu(const wn_call_t *call)
{
    return call->count > 0 && wn_cuda_is_loaded() &&
           (wn_cuda_locate(call->source).is_on_device ||
            (call->source != call->target && wn_cuda_locate(wn_call_result(call)).is_on_device));
}

static wn_gpu_context_t *pool_take_idle(wn_gpu_pool_t *pool, uint64_t context_id)
{
    wn_gpu_context_t **link = &pool->idle;

    pthread_mutex_lock(&pool->lock);
    while (*link != NULL && (*link)->context_id != context_id) {
        link = &(*link)->next;
    }

    wn_gpu_context_t *gpu = *link;
    if (gpu != NULL) {
        *link = gpu->next;
    }
    pthread_mutex_unlock(&pool->lock);
    return gpu;
}

static wn_status_t pool_get(wn_gpu_pool_t *pool, wn_location_t location, wn_gpu_context_t **gpu_p,
                            wn_cause_t *cause)
{
    const wn_cuda_module_t *module = wn_cuda_module(cause);
    uint64_t context_id;

    wn_status_t status =
        module != NULL ? module->identify(&location, &context_id, cause) : WN_ERR_DEVICE;
    if (status != WN_OK || (*gpu_p = pool_take_idle(pool, context_id)) != NULL) {
        return status;
    }

    wn_gpu_context_t *gpu = aligned_alloc(alignof(wn_gpu_context_t), sizeof *gpu);
    if (gpu == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    memset(gpu, 0, sizeof *gpu);
    status = module->open(&location, &gpu->device, cause);
    if (status != WN_OK) {
        free(gpu);
        return status;
    }
    gpu->context_id = context_id;
    wn_gpu_mem_init(&gpu->mem, gpu->device, pool->codec);
    *gpu_p = gpu;
    return WN_OK;
}

wn_status_t wn_gpu_context_acquire(wn_gpu_pool_t *pool, wn_location_t location, void *event,
                                   wn_gpu_context_t **gpu_p)
{
    wn_cause_t cause;
    wn_status_t status = pool_get(pool, location, gpu_p, &cause);

    if (status != WN_OK) {
        wn_error("cannot sum a buffer on GPU %d: %s", location.ordinal, cause.text);
        return status;
    }
    (*gpu_p)->awaited_mark = 0;
    (*gpu_p)->device->ops->begin((*gpu_p)->device, event);
    return WN_OK;
}

wn_status_t wn_gpu_context_test(wn_gpu_context_t *gpu)
{
    wn_device_t *device = gpu->device;

    if (gpu->awaited_mark == 0) {
        gpu->awaited_mark = device->ops->mark(device);
    }

    wn_status_t status = device->ops->test(device, gpu->awaited_mark);
    if (status != WN_IN_PROGRESS) {
        gpu->awaited_mark = 0;
    }
    return status;
}

wn_status_t wn_gpu_context_release(wn_gpu_pool_t *pool, wn_gpu_context_t *gpu)
{
    wn_status_t status = gpu->device->ops->end(gpu->device);

    if (status != WN_OK) {
        wn_error("CUDA failed in a sum: %s", gpu->device->cause.text);
    }
    pthread_mutex_lock(&pool->lock);
    gpu->next = pool->idle;
    pool->idle = gpu;
    pthread_mutex_unlock(&pool->lock);
    return status;
}
