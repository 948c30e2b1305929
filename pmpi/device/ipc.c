#include "pmpi/device/ipc.h"

#include "pmpi/aid/aid.h"
#include "pmpi/wait.h"

#include <stdlib.h>

static bool ipc_has_local_peers(const wn_ipc_t *ipc)
{
    return ipc->reduce.members > 1;
}

static bool ipc_share(const wn_ipc_t *ipc, wn_gpu_context_t *gpu_context)
{
    wn_device_t *device = gpu_context->device;

    if (ipc_has_local_peers(ipc) && gpu_context->arena == NULL) {
        gpu_context->arena =
            device->ops->share(device, sizeof *gpu_context->arena, &gpu_context->handle);
    }
    return !ipc_has_local_peers(ipc) || gpu_context->arena != NULL;
}

static bool ipc_map(wn_ipc_t *ipc, wn_gpu_context_t *gpu_context, const wn_ipc_handle_t *handles)
{
    wn_ipc_reduce_t *reduce = &ipc->reduce;

    for (unsigned i = 0; i < reduce->members && ipc_has_local_peers(ipc); i++) {
        reduce->arenas[i] =
            i == reduce->position
                ? gpu_context->arena
                : gpu_context->device->ops->map(gpu_context->device, &handles[ipc->local_peers[i]]);
        if (reduce->arenas[i] == NULL) {
            return false;
        }
    }
    return true;
}

/* WN_IN_PROGRESS if all ranks are able. One that is not stops deferring, so none tries again. */
static wn_status_t ipc_vote(wn_comm_t *comm, const wn_gpu_context_t *gpu_context, bool is_able,
                            wn_result_t *result)
{
    if (!is_able) {
        wn_info("adding through the host, not CUDA IPC: %s", gpu_context->device->cause.text);
        comm->ipc.unable = gpu_context;
    }

    wn_status_t status = wn_turn_vote(comm, WN_OK, is_able ? 0 : WN_FLAG_UNABLE, result);
    return status == WN_OK && !(result->outcome.flags & WN_FLAG_UNABLE) ? WN_IN_PROGRESS : status;
}

/* Sets comm->ipc.GPU context on all ranks, or clears it on all. A sum of tables in which each rank
 * fills one row gathers the rows. */
static wn_status_t ipc_link(wn_comm_t *comm, wn_gpu_context_t *gpu_context, wn_result_t *result)
{
    wn_ipc_handle_t *handles = calloc(comm->ranks, sizeof *handles);
    wn_call_t gather = {.type = WN_TYPE_INT8,
                        .count = comm->ranks * sizeof *handles,
                        .source = handles,
                        .target = handles};

    comm->ipc.gpu_context = NULL;
    if (handles == NULL) {
        wn_error("no memory for the CUDA IPC handles of %d ranks", comm->ranks);
        return wn_turn_vote(comm, WN_ERR_NO_MEMORY, 0, result);
    }

    wn_status_t status = ipc_vote(comm, gpu_context, ipc_share(&comm->ipc, gpu_context), result);
    handles[comm->rank] = gpu_context->handle;
    if (status == WN_IN_PROGRESS && (status = wn_turn(comm, &gather, result)) == WN_OK) {
        status = ipc_vote(comm, gpu_context, ipc_map(&comm->ipc, gpu_context, handles), result);
    }
    if (status == WN_IN_PROGRESS) {
        comm->ipc.gpu_context = gpu_context;
        status = WN_OK;
    }
    free(handles);
    return status;
}

static wn_status_t await_device(const wn_comm_t *comm, wn_device_t *device)
{
    wn_wait_t wait = wn_wait_begin(comm->is_crowded);
    uint64_t mark = device->ops->mark(device);
    wn_status_t status;

    while ((status = device->ops->test(device, mark)) == WN_IN_PROGRESS) {
        wn_wait_idle(&wait);
    }
    wn_wait_end(&wait);
    return status;
}

/* The vote after the last round frees the arenas for any other call. */
static wn_status_t ipc_ipc_reduce(wn_comm_t *comm, wn_ipc_reduce_run_t *run, wn_result_t *result)
{
    wn_status_t status;

    do {
        wn_ipc_reduce_queue(run);
        status = await_device(comm, run->device);

        bool has_fitted = wn_ipc_reduce_has_fitted(run);
        if (status == WN_OK) {
            status = run->device->ops->test(run->device, 0);
        }
        status = wn_turn_vote(comm, status, has_fitted ? 0 : WN_FLAG_OVERFLOW, result);
    } while (status == WN_OK &&
             wn_ipc_reduce_advance(run, !(result->outcome.flags & WN_FLAG_OVERFLOW)));
    return status;
}

static wn_status_t ipc_finish(wn_comm_t *comm, wn_gpu_context_t *gpu_context, wn_call_t *call,
                              wn_result_t *result)
{
    const wn_ipc_reduce_t *reduce = &comm->ipc.reduce;
    wn_ipc_reduce_run_t run;

    wn_ipc_reduce_begin(&run, reduce, gpu_context->device, call, &gpu_context->totals);

    wn_status_t status = ipc_ipc_reduce(comm, &run, result);
    if (status == WN_OK && reduce->is_partial) {
        if (ipc_has_local_peers(&comm->ipc)) {
            call->source = call->target;
            call->drop_limit = 0;
        }
        status = wn_client_sum(comm, call, result);
    }
    /* What the local peers have read from our arena counts as sent. */
    if (ipc_has_local_peers(&comm->ipc)) {
        result->outcome.live_bytes = run.totals.words * sizeof(uint32_t);
        result->outcome.dropped_bytes = run.totals.dropped * sizeof(uint32_t);
        result->outcome.bytes_sent +=
            run.totals.bytes * (reduce->members - 1) / (reduce->is_partial ? reduce->members : 1);
    }
    if (status == WN_OK) {
        wn_counter_add(WN_CALLS_IPC, 1);
    }
    return status;
}

wn_status_t wn_ipc_sum(wn_comm_t *comm, wn_gpu_context_t *gpu_context, wn_call_t *call,
                       wn_result_t *result)
{
    call->defers = comm->ipc.is_enabled && comm->ipc.unable != gpu_context;
    call->flags = WN_FLAG_ON_DEVICE | (comm->ipc.gpu_context == gpu_context ? 0 : WN_FLAG_UNLINKED);

    wn_status_t status = wn_client_sum(comm, call, result);
    if (status != WN_OK || !result->outcome.is_deferred) {
        return status;
    }
    call->defers = false;
    if (result->outcome.flags & WN_FLAG_UNLINKED) {
        status = ipc_link(comm, gpu_context, result);
    }
    if (status != WN_OK) {
        return status;
    }
    return comm->ipc.gpu_context != NULL ? ipc_finish(comm, gpu_context, call, result)
                                         : wn_client_sum(comm, call, result);
}
