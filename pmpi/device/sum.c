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
    wn_station_t *station;
    wn_status_t status = wn_station_take(location, runtime->codec, &station);

    return status == WN_OK ? wn_station_give_back(station) : status;
}

/* Makes a call whose buffers lie in different places into one that is in place. The copy follows
 * the work of its own context only, so that of the other is waited for first. */
static wn_status_t move_source(const wn_runtime_t *runtime, wn_location_t source,
                               wn_location_t target, wn_call_t *call)
{
    wn_station_t *station;
    wn_status_t status =
        source.is_on_device && target.is_on_device ? await_program(runtime, source) : WN_OK;

    if (status == WN_OK) {
        status = wn_station_take(target.is_on_device ? target : source, runtime->codec, &station);
    }
    if (status != WN_OK) {
        return status;
    }
    station->device->ops->copy(station->device, call->target, call->source, wn_call_bytes(call));
    call->source = call->target;
    return wn_station_give_back(station);
}

/* Only one station of a process gets the annex. */
static bool station_has_annex(wn_station_t *station)
{
    wn_feed_t *feed = &station->dock.feed;
    wn_annex_t *annex;
    wn_cause_t cause;
    wn_net_t *net;

    if (feed->annex == NULL && wn_runtime_net(&net, &cause) == WN_OK &&
        (annex = wn_net_claim_annex(net)) != NULL &&
        station->device->ops->pin(station->device, annex->parts, sizeof annex->parts)) {
        feed->annex = annex;
    }
    return feed->annex != NULL;
}

/* On one host, copying is all that takes time. Across hosts, fuller messages matter more. */
static wn_lending_t choose_lending(wn_station_t *station, const wn_comm_t *comm)
{
    if (comm->takes_device_memory) {
        return WN_LENDING_DEVICE;
    }
    return comm->hosts == 1 && station_has_annex(station) ? WN_LENDING_ANNEX : WN_LENDING_NONE;
}

static wn_status_t sum_at(wn_station_t *station, wn_comm_t *comm, wn_call_t *call,
                          wn_result_t *result)
{
    station->dock.lending = choose_lending(station, comm);
    call->dock = &station->dock.super;

    wn_status_t status = wn_ipc_sum(comm, station, call, result);
    wn_status_t end_status = wn_station_give_back(station);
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
    wn_station_t *station = NULL;

    if (!is_same_place(source, target)) {
        call->failure = move_source(runtime, source, target, call);
    }
    if (target.is_on_device && call->failure == WN_OK) {
        call->failure = wn_station_take(target, runtime->codec, &station);
    }
    return station != NULL ? sum_at(station, comm, call, result) : wn_aid_sum(comm, call, result);
}
