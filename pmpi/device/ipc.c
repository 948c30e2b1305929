#include "pmpi/device/ipc.h"

#include "pmpi/aid/aid.h"
#include "pmpi/wait.h"

#include <stdlib.h>

static bool ipc_has_mates(const wn_ipc_t *ipc)
{
    return ipc->relay.members > 1;
}

static bool ipc_share(const wn_ipc_t *ipc, wn_station_t *station)
{
    wn_device_t *device = station->device;

    if (ipc_has_mates(ipc) && station->arena == NULL) {
        station->arena = device->ops->share(device, sizeof *station->arena, &station->handle);
    }
    return !ipc_has_mates(ipc) || station->arena != NULL;
}

static bool ipc_map(wn_ipc_t *ipc, wn_station_t *station, const wn_ipc_handle_t *handles)
{
    wn_relay_t *relay = &ipc->relay;

    for (unsigned i = 0; i < relay->members && ipc_has_mates(ipc); i++) {
        relay->arenas[i] =
            i == relay->position
                ? station->arena
                : station->device->ops->map(station->device, &handles[ipc->mates[i]]);
        if (relay->arenas[i] == NULL) {
            return false;
        }
    }
    return true;
}

/* WN_IN_PROGRESS if all ranks are able. One that is not stops deferring, so none tries again. */
static wn_status_t ipc_vote(wn_comm_t *comm, const wn_station_t *station, bool is_able,
                            wn_result_t *result)
{
    if (!is_able) {
        wn_info("adding through the host, not CUDA IPC: %s", station->device->cause.text);
        comm->ipc.unable = station;
    }

    wn_status_t status = wn_turn_vote(comm, WN_OK, is_able ? 0 : WN_FLAG_UNABLE, result);
    return status == WN_OK && !(result->outcome.flags & WN_FLAG_UNABLE) ? WN_IN_PROGRESS : status;
}

/* Sets comm->ipc.station on all ranks, or clears it on all. A sum of tables in which each rank
 * fills one row gathers the rows. */
static wn_status_t ipc_link(wn_comm_t *comm, wn_station_t *station, wn_result_t *result)
{
    wn_ipc_handle_t *handles = calloc(comm->ranks, sizeof *handles);
    wn_call_t gather = {.type = WN_TYPE_INT8,
                        .count = comm->ranks * sizeof *handles,
                        .source = handles,
                        .target = handles};

    comm->ipc.station = NULL;
    if (handles == NULL) {
        wn_error("no memory for the CUDA IPC handles of %d ranks", comm->ranks);
        return wn_turn_vote(comm, WN_ERR_NO_MEMORY, 0, result);
    }

    wn_status_t status = ipc_vote(comm, station, ipc_share(&comm->ipc, station), result);
    handles[comm->rank] = station->handle;
    if (status == WN_IN_PROGRESS && (status = wn_turn(comm, &gather, result)) == WN_OK) {
        status = ipc_vote(comm, station, ipc_map(&comm->ipc, station, handles), result);
    }
    if (status == WN_IN_PROGRESS) {
        comm->ipc.station = station;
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
static wn_status_t ipc_relay(wn_comm_t *comm, wn_relay_run_t *run, wn_result_t *result)
{
    wn_status_t status;

    do {
        wn_relay_queue(run);
        status = await_device(comm, run->device);

        bool has_fitted = wn_relay_has_fitted(run);
        if (status == WN_OK) {
            status = run->device->ops->test(run->device, 0);
        }
        status = wn_turn_vote(comm, status, has_fitted ? 0 : WN_FLAG_OVERFLOW, result);
    } while (status == WN_OK && wn_relay_advance(run, !(result->outcome.flags & WN_FLAG_OVERFLOW)));
    return status;
}

static wn_status_t ipc_finish(wn_comm_t *comm, wn_station_t *station, wn_call_t *call,
                              wn_result_t *result)
{
    const wn_relay_t *relay = &comm->ipc.relay;
    wn_relay_run_t run;

    wn_relay_begin(&run, relay, station->device, call, &station->totals);

    wn_status_t status = ipc_relay(comm, &run, result);
    if (status == WN_OK && relay->is_partial) {
        if (ipc_has_mates(&comm->ipc)) {
            call->source = call->target;
            call->drop_limit = 0;
        }
        status = wn_aid_sum(comm, call, result);
    }
    /* What the mates have read from our arena counts as sent. */
    if (ipc_has_mates(&comm->ipc)) {
        result->outcome.live_bytes = run.totals.words * sizeof(uint32_t);
        result->outcome.dropped_bytes = run.totals.dropped * sizeof(uint32_t);
        result->outcome.bytes_sent +=
            run.totals.bytes * (relay->members - 1) / (relay->is_partial ? relay->members : 1);
    }
    if (status == WN_OK) {
        wn_counter_add(WN_CALLS_IPC, 1);
    }
    return status;
}

wn_status_t wn_ipc_sum(wn_comm_t *comm, wn_station_t *station, wn_call_t *call, wn_result_t *result)
{
    call->defers = comm->ipc.is_enabled && comm->ipc.unable != station;
    call->flags = WN_FLAG_ON_DEVICE | (comm->ipc.station == station ? 0 : WN_FLAG_UNLINKED);

    wn_status_t status = wn_aid_sum(comm, call, result);
    if (status != WN_OK || !result->outcome.is_deferred) {
        return status;
    }
    call->defers = false;
    if (result->outcome.flags & WN_FLAG_UNLINKED) {
        status = ipc_link(comm, station, result);
    }
    if (status != WN_OK) {
        return status;
    }
    return comm->ipc.station != NULL ? ipc_finish(comm, station, call, result)
                                     : wn_aid_sum(comm, call, result);
}
