#include "pmpi/device/gpu_context.h"

#include "cuda/load.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wn_gpu_context_t *idle;

static wn_gpu_context_t *gpu_context_find(uint64_t context_id)
{
    wn_gpu_context_t **link = &idle;

    pthread_mutex_lock(&lock);
    while (*link != NULL && (*link)->context_id != context_id) {
        link = &(*link)->next;
    }

    wn_gpu_context_t *gpu_context = *link;
    if (gpu_context != NULL) {
        *link = gpu_context->next;
    }
    pthread_mutex_unlock(&lock);
    return gpu_context;
}

static wn_status_t gpu_context_get(wn_location_t location, const wn_codec_t *codec,
                                   wn_gpu_context_t **gpu_context_p, wn_cause_t *cause)
{
    const wn_cuda_module_t *module = wn_cuda_module(cause);
    uint64_t context_id;

    wn_status_t status =
        module != NULL ? module->identify(&location, &context_id, cause) : WN_ERR_DEVICE;
    if (status != WN_OK || (*gpu_context_p = gpu_context_find(context_id)) != NULL) {
        return status;
    }

    wn_gpu_context_t *gpu_context = aligned_alloc(alignof(wn_gpu_context_t), sizeof *gpu_context);
    if (gpu_context == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    memset(gpu_context, 0, sizeof *gpu_context);
    status = module->open(&location, &gpu_context->device, cause);
    if (status != WN_OK) {
        free(gpu_context);
        return status;
    }
    gpu_context->context_id = context_id;
    wn_gpu_mem_init(&gpu_context->mem, gpu_context->device, codec);
    *gpu_context_p = gpu_context;
    return WN_OK;
}

wn_status_t wn_gpu_context_take(wn_location_t location, const wn_codec_t *codec,
                                wn_gpu_context_t **gpu_context_p)
{
    wn_cause_t cause;
    wn_status_t status = gpu_context_get(location, codec, gpu_context_p, &cause);

    if (status != WN_OK) {
        wn_error("cannot sum a buffer on GPU %d: %s", location.ordinal, cause.text);
        return status;
    }
    (*gpu_context_p)->device->ops->begin((*gpu_context_p)->device);
    return WN_OK;
}

wn_status_t wn_gpu_context_give_back(wn_gpu_context_t *gpu_context)
{
    wn_status_t status = gpu_context->device->ops->end(gpu_context->device);

    if (status != WN_OK) {
        wn_error("CUDA failed in a sum: %s", gpu_context->device->cause.text);
    }
    pthread_mutex_lock(&lock);
    gpu_context->next = idle;
    idle = gpu_context;
    pthread_mutex_unlock(&lock);
    return status;
}
