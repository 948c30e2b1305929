#include "pmpi/device/sum.h"

#include "cuda/load.h"
#include "pmpi/aid/aid.h"
#include "pmpi/device/ipc.h"

static bool is_same_place(wn_location_t a, wn_location_t b)
{
    return a.is_on_device == b.is_on_device && a.ordinal == b.ordinal && a.context == b.context;
}

/* An empty session waits for what the program has queued at @location. */
static wn_status_t await_program(const wn_runtime_t *runtime, wn_location_t location)
{
    wn_gpu_context_t *gpu_context;
    wn_status_t status = wn_gpu_context_take(location, runtime->codec, &gpu_context);

    return status == WN_OK ? wn_gpu_context_give_back(gpu_context) : status;
}

/* Makes a call whose buffers lie in different places into one that is in place. The copy follows
 * the work of its own context only, so that of the other is waited for first. */
static wn_status_t move_source(const wn_runtime_t *runtime, wn_location_t source,
                               wn_location_t target, wn_call_t *call)
{
    wn_gpu_context_t *gpu_context;
    wn_status_t status =
        source.is_on_device && target.is_on_device ? await_program(runtime, source) : WN_OK;

    if (status == WN_OK) {
        status = wn_gpu_context_take(target.is_on_device ? target : source, runtime->codec,
                                     &gpu_context);
    }
    if (status != WN_OK) {
        return status;
    }
    gpu_context->device->ops->copy(gpu_context->device, call->target, call->source,
                                   wn_call_bytes(call));
    call->source = call->target;
    return wn_gpu_context_give_back(gpu_context);
}

/* Only one GPU context of a process gets the staging area. */
static bool gpu_context_has_staging(wn_gpu_context_t *gpu_context)
{
    wn_pack_queue_t *pack_queue = &gpu_context->mem.pack_queue;
    wn_staging_t *staging;
    wn_cause_t cause;
    wn_net_t *net;

    if (pack_queue->staging == NULL && wn_runtime_net(&net, &cause) == WN_OK &&
        (staging = wn_net_claim_staging(net)) != NULL &&
        gpu_context->device->ops->pin(gpu_context->device, staging->parts, sizeof staging->parts)) {
        pack_queue->staging = staging;
    }
    return pack_queue->staging != NULL;
}

/* On one host, copying is all that takes time. Across hosts, fuller messages matter more. */
static wn_lending_t choose_lending(wn_gpu_context_t *gpu_context, const wn_comm_t *comm)
{
    if (comm->takes_device_memory) {
        return WN_LENDING_DEVICE;
    }
    return comm->hosts == 1 && gpu_context_has_staging(gpu_context) ? WN_LENDING_STAGING
                                                                    : WN_LENDING_NONE;
}

static wn_status_t sum_at(wn_gpu_context_t *gpu_context, wn_comm_t *comm, wn_call_t *call,
                          wn_result_t *result)
{
    gpu_context->mem.lending = choose_lending(gpu_context, comm);
    call->mem = &gpu_context->mem.super;

    wn_status_t status = wn_ipc_sum(comm, gpu_context, call, result);
    wn_status_t end_status = wn_gpu_context_give_back(gpu_context);
    if (status == WN_OK && end_status == WN_OK) {
        wn_counter_add(WN_CALLS_ON_DEVICE, 1);
    }
    return end_status != WN_OK ? end_status : status;
}

wn_status_t wn_device_sum(const wn_runtime_t *runtime, wn_comm_t *comm, wn_call_t *call,
                          wn_result_t *result)
{
    wn_location_t target = wn_cuda_locate(call->target);
    wn_location_t source = call->source == call->target ? target : wn_cuda_locate(call->source);
    wn_gpu_context_t *gpu_context = NULL;

    if (!is_same_place(source, target)) {
        call->failure = move_source(runtime, source, target, call);
    }
    if (target.is_on_device && call->failure == WN_OK) {
        call->failure = wn_gpu_context_take(target, runtime->codec, &gpu_context);
    }
    return gpu_context != NULL ? sum_at(gpu_context, comm, call, result)
                               : wn_client_sum(comm, call, result);
}
