/* The two phases that enclose a sum whose buffers may be on a GPU. Between them the coll holds the
 * context of the target's GPU, and the pipeline reaches the buffers through that. */
#include "agg/coll/phase/phases.h"
#include "cuda/load.h"

enum { SOURCE, TARGET };

typedef enum { STEP_LOCATE, STEP_FOLLOW_SOURCE, STEP_COPY_SOURCE, STEP_HOLD_TARGET } acquire_step_t;

static wn_status_t coll_acquire_gpu(wn_coll_t *coll, wn_location_t location)
{
    return wn_gpu_context_acquire(&coll->team->context->gpus, location, coll->args.gpu_event,
                                  &coll->gpu);
}

/* Gives back the GPU context that the coll holds, if any, once the GPU has done its work. */
static wn_status_t coll_release_gpu(wn_coll_t *coll)
{
    wn_gpu_context_t *gpu = coll->gpu;

    if (gpu == NULL) {
        return WN_OK;
    }
    if (wn_gpu_context_test(gpu) == WN_IN_PROGRESS) {
        return WN_IN_PROGRESS;
    }
    coll->gpu = NULL;
    return wn_gpu_context_release(&coll->team->context->gpus, gpu);
}

/* Only one GPU context of a process gets the pool's staging area. */
static bool gpu_has_staging(wn_gpu_context_t *gpu, wn_pool_t *pool)
{
    wn_pack_queue_t *queue = &gpu->mem.pack_queue;
    wn_staging_t *staging;

    if (queue->staging == NULL && (staging = wn_pool_claim_staging(pool)) != NULL &&
        gpu->device->ops->pin(gpu->device, staging->parts, sizeof staging->parts)) {
        queue->staging = staging;
    }
    return queue->staging != NULL;
}

/* On one host, copying is all that takes time. Across hosts, fuller messages matter more. */
static wn_lending_t choose_lending(const wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;
    wn_gpu_context_t *gpu = coll->gpu;

    if (coll->call.recipients.collective != WN_ALLREDUCE) {
        return WN_LENDING_NONE;
    }
    if (team->sends_from_gpu) {
        return WN_LENDING_DEVICE;
    }
    return team->hosts == 1 && gpu_has_staging(gpu, &team->context->pool) ? WN_LENDING_STAGING
                                                                          : WN_LENDING_NONE;
}

/* Two copies take less time than two kernels, above all where processes take turns on a GPU. */
static void coll_bounce(wn_coll_t *coll)
{
    wn_device_t *device = coll->gpu->device;
    wn_call_t *call = &coll->call;
    uint8_t *bounce =
        WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, coll->gpu->bounce, WN_GPU_BOUNCE_BYTES);

    device->ops->copy(device, bounce, call->source, wn_call_bytes(call));
    call->source = call->target = bounce;
    coll->is_bounced = true;
}

static void coll_use_gpu(wn_coll_t *coll)
{
    coll->outcome.used_gpu = true;
    if (coll->args.may_bounce && wn_call_bytes(&coll->call) <= WN_GPU_BOUNCE_BYTES) {
        coll_bounce(coll);
    } else {
        coll->gpu->mem.lending = choose_lending(coll);
        coll->call.mem = &coll->gpu->mem.super;
    }
}

/* If the buffers lie in different places, the source is copied to the target, and the sum is made
 * in place. A copy follows the work of its own CUDA context only, so an empty session first waits
 * for what the program has queued at the source. */
static wn_status_t acquire_step(wn_coll_t *coll, acquire_step_t step)
{
    wn_call_t *call = &coll->call;
    wn_location_t *at = coll->locations;
    wn_status_t status = WN_OK;

    if (step == STEP_LOCATE) {
        at[TARGET] = wn_cuda_locate(wn_call_result(call));
        at[SOURCE] = call->source == call->target ? at[TARGET] : wn_cuda_locate(call->source);
    }

    bool are_apart = !wn_locations_are_same(&at[SOURCE], &at[TARGET]);
    if (are_apart && call->recipients.collective == WN_REDUCE_SCATTER) {
        wn_error("the buffers of a reduce-scatter must both be on the host, or on the same GPU");
        return WN_ERR_DEVICE;
    }
    if (step == STEP_FOLLOW_SOURCE && are_apart && at[SOURCE].is_on_device &&
        at[TARGET].is_on_device) {
        status = coll_acquire_gpu(coll, at[SOURCE]);
    }
    if (step == STEP_COPY_SOURCE && are_apart &&
        (status = coll_acquire_gpu(coll, at[at[TARGET].is_on_device ? TARGET : SOURCE])) == WN_OK) {
        coll->gpu->device->ops->copy(coll->gpu->device, call->target, call->source,
                                     wn_call_bytes(call));
        call->source = call->target;
    }
    if (step == STEP_HOLD_TARGET && at[TARGET].is_on_device &&
        (status = coll_acquire_gpu(coll, at[TARGET])) == WN_OK) {
        coll_use_gpu(coll);
    }
    return status;
}

static bool acquire_is_needed(const wn_coll_t *coll)
{
    return coll->call.count > 0 && !coll->args.must_defer && wn_cuda_is_loaded();
}

static wn_status_t acquire_progress(wn_coll_t *coll)
{
    wn_status_t status = WN_OK;

    while (status == WN_OK && coll->step <= STEP_HOLD_TARGET &&
           (status = coll_release_gpu(coll)) == WN_OK) {
        status = acquire_step(coll, coll->step++);
    }
    if (status != WN_OK || !coll->is_bounced) {
        return status;
    }

    /* Releasing the context logs the cause of an error. */
    status = wn_gpu_context_test(coll->gpu);
    return wn_is_error(status) ? coll_release_gpu(coll) : status;
}

const wn_phase_t wn_phase_gpu_acquire = {
    .name = "acquire GPU", .is_needed = acquire_is_needed, .progress = acquire_progress};

static bool release_is_needed(const wn_coll_t *coll)
{
    return coll->gpu != NULL;
}

static wn_status_t release_progress(wn_coll_t *coll)
{
    wn_range_t block = wn_call_block(&coll->call);

    if (coll->is_bounced && coll->error == WN_OK && !coll->outcome.is_deferred) {
        coll->gpu->device->ops->copy(coll->gpu->device, wn_call_result(&coll->args.call),
                                     wn_call_result(&coll->call), block.end - block.start);
    }
    coll->is_bounced = false;
    return coll_release_gpu(coll);
}

/* It comes before the flush, so that a CUDA error is printed before any peer hears of it. */
const wn_phase_t wn_phase_gpu_release = {.name = "release GPU",
                                         .is_needed = release_is_needed,
                                         .progress = release_progress,
                                         .is_final = true};
