#include "pmpi/diag/observe.h"

#include "agg/owner/forecast.h"
#include "base/loaded.h"
#include "pmpi/attribute.h"
#include "pmpi/comm.h"
#include "pmpi/diag/estimate.h"
#include "pmpi/group.h"
#include "pmpi/local/host.h"
#include "pmpi/policy/horovod.h"
#include "pmpi/policy/pass_on.h"
#include "pmpi/policy/threshold.h"
#include "pmpi/world.h"

#include <fenv.h>
#include <stdlib.h>

/* It is prime, so that it does not fall in step with a program's loop. */
enum { SAMPLE_EVERY = 61 };

/* The calls of one collective and size class, and what their latest sample has shown. The shares of
 * the buffer and of the time are in units of 2^-SHARE_BITS, as the caller may have traps on. */
enum { SHARE_BITS = 20 };

typedef struct {
    uint64_t calls;
    uint64_t bytes;
    uint64_t time; /* once all ranks had come */
    uint32_t live;
    uint32_t sent;
    uint32_t saved;
} series_t;

/* Only some ranks may know Horovod's op, so its calls are numbered apart, and the ranks never meet.
 */
enum { SERIES_HOROVOD = WN_SUM_KINDS, SERIES_KINDS };

typedef struct {
    int ranks;
    bool is_served;
    bool is_on_one_host;
    bool may_meet;
    size_t least_across_hosts;
    uint64_t latency; /* the shortest meeting so far */
    series_t series[SERIES_KINDS][WN_SIZE_CLASSES];
} observed_t;

/* One call. */
typedef struct {
    const wn_runtime_t *runtime;
    wn_mpi_call_t *mpi_call;
    const wn_datatype_t *element;
    observed_t *comm;
    series_t *series;
    wn_observation_t observation;
} watch_t;

static observed_t *observed_get(const wn_runtime_t *runtime, MPI_Comm handle)
{
    static wn_attribute_t attribute = WN_ATTRIBUTE_INIT(free);
    observed_t *comm;

    if (wn_attribute_get(&attribute, handle, (void *)&comm) ||
        (comm = calloc(1, sizeof *comm)) == NULL) {
        return comm;
    }
    PMPI_Comm_size(handle, &comm->ranks);
    comm->is_served =
        wn_comm_is_worth_serving(runtime, handle) && !wn_comm_reaches_beyond_world(handle);
    comm->is_on_one_host = wn_mpi_host_holds(handle);
    comm->may_meet = wn_world_is_open();
    comm->least_across_hosts =
        wn_threshold_may_be_low(&runtime->settings) ? 0 : runtime->large_bytes;
    comm->latency = UINT64_MAX;
    wn_attribute_set(&attribute, handle, comm);
    return comm;
}

static bool is_listed(const watch_t *watch)
{
    return wn_settings_list(&watch->runtime->settings, watch->mpi_call->kind);
}

static bool is_blocking(const watch_t *watch)
{
    return watch->mpi_call->kind != WN_SUM_IALLREDUCE;
}

static bool can_read_buffers(void)
{
    return !(wn_loaded_runtimes() & WN_LOADED_OTHER_GPU);
}

/* The real MPI makes the call, just as it would have without observing. */
static int watch_forward(watch_t *watch, wn_counter_t reason)
{
    wn_mpi_call_t *mpi_call = watch->mpi_call;
    uint64_t started = wn_now();
    int error = !is_listed(watch) ? mpi_call->forward(mpi_call)
                : is_blocking(watch)
                    ? wn_pass_on_sum(watch->runtime, mpi_call, watch->element, reason)
                    : wn_pass_on(mpi_call, reason);

    watch->observation.time = wn_now() - started;
    return error;
}

/* A buffer on a GPU is read from a copy. */
static wn_contents_t watch_read_input(const watch_t *watch)
{
    wn_mpi_call_t copy = *watch->mpi_call;
    wn_contents_t contents = WN_CONTENTS_DENSE;
    wn_host_copy_t stage = {0};

    if (can_read_buffers() &&
        (!wn_cuda_is_loaded() ||
         wn_host_copy_in(&stage, watch->runtime, &copy, watch->element) == MPI_SUCCESS)) {
        wn_call_t call = wn_mpi_call_convert(&copy, watch->element);

        contents = wn_estimate_contents(watch->runtime->codec, call.type, call.source,
                                        wn_call_bytes(&call), watch->series->calls);
    }
    wn_host_copy_cleanup(&stage);
    return contents;
}

/* Returns the share of the buffer that the sum packs to. Without the sum, it assumes that the
 * inputs do not overlap. */
static double watch_read_sum(const watch_t *watch, const wn_call_t *call, double input)
{
    wn_range_t block = wn_call_block(call);

    if (block.start == block.end || !is_blocking(watch) || !can_read_buffers() ||
        wn_call_is_on_gpu(call)) {
        return WN_MIN(input * watch->comm->ranks, 1);
    }
    return wn_estimate_contents(watch->runtime->codec, call->type, watch->mpi_call->target,
                                block.end - block.start, watch->series->calls)
        .packed;
}

/* Returns how long it takes to fault in the pages of the result, which nobody could save. */
static uint64_t watch_touch_result(const watch_t *watch, const wn_call_t *call)
{
    wn_range_t block = wn_call_block(call);
    volatile uint8_t *result = watch->mpi_call->target;
    uint64_t started = wn_now();

    if (wn_mpi_call_is_in_place(watch->mpi_call) || !can_read_buffers() ||
        wn_call_is_on_gpu(call)) {
        return 0;
    }
    for (size_t at = 0; at < block.end - block.start; at += 4 * WN_KIB) {
        result[at] = 0;
    }
    return wn_now() - started;
}

/* Makes @busiest the greatest of all ranks' values, and returns how long we have waited for them.
 */
static uint64_t watch_meet(const watch_t *watch, double *busiest)
{
    observed_t *comm = watch->comm;
    uint64_t started = wn_now();

    if (!comm->may_meet || !is_blocking(watch) || watch->element == &wn_horovod_half) {
        return 0;
    }
    PMPI_Allreduce(MPI_IN_PLACE, busiest, 1, MPI_DOUBLE, MPI_MAX, watch->mpi_call->comm);

    uint64_t time = wn_now() - started;
    if (comm->latency == UINT64_MAX) {
        started = wn_now();
        PMPI_Barrier(watch->mpi_call->comm);
        comm->latency = wn_now() - started;
    }
    comm->latency = WN_MIN(comm->latency, time);
    return time - comm->latency;
}

static uint32_t to_share(double share)
{
    return (uint32_t)(share * (1 << SHARE_BITS) + 0.5);
}

static uint64_t share_of(uint64_t whole, uint32_t share)
{
    return (uint64_t)((unsigned __int128)whole * share >> SHARE_BITS);
}

static void series_update(const watch_t *watch, const wn_call_t *call, wn_contents_t input,
                          double busiest, uint64_t faults)
{
    const observed_t *comm = watch->comm;
    wn_collective_t collective = call->recipients.collective;
    double sum = watch_read_sum(watch, call, busiest);
    double dense = wn_estimate_traffic(collective, comm->ranks, 1, 1);
    double traffic =
        dense > 0 ? wn_estimate_traffic(collective, comm->ranks, busiest, sum) / dense : 1;

    /* Out of place, the zeros of the result must be written too. */
    double overhead = input.scan_time * (call->source == call->target ? 1 : 2) +
                      (comm->latency != UINT64_MAX ? 2.0 * (double)comm->latency : 0);
    double time = (double)watch->observation.time;
    double saving = wn_estimate_saving(time, traffic, overhead, comm->is_on_one_host);
    series_t *series = watch->series;

    series->bytes = watch->observation.bytes;
    series->time = watch->observation.time + faults;
    series->live = to_share(input.live);
    series->sent = to_share(wn_estimate_traffic(collective, comm->ranks, input.packed, sum));
    series->saved =
        is_blocking(watch) ? to_share(saving * time / (double)WN_MAX(series->time, 1)) : 0;
}

static int watch_sample(watch_t *watch, wn_counter_t reason)
{
    wn_call_t call = wn_mpi_call_convert(watch->mpi_call, watch->element);
    fenv_t callers;

    feholdexcept(&callers);
    wn_contents_t input = watch_read_input(watch);
    double busiest = input.packed;
    uint64_t waiting = watch_meet(watch, &busiest);
    fesetenv(&callers);

    uint64_t faults = watch_touch_result(watch, &call);
    int error = watch_forward(watch, reason);
    if (error == MPI_SUCCESS) {
        feholdexcept(&callers);
        series_update(watch, &call, input, busiest, faults);
        fesetenv(&callers);
    }
    watch->observation.time += waiting + faults;
    return error;
}

static bool watch_would_offload(const watch_t *watch)
{
    const wn_runtime_t *runtime = watch->runtime;
    const wn_mpi_call_t *mpi_call = watch->mpi_call;
    size_t bytes = watch->observation.bytes;

    if (watch->element == &wn_horovod_half) {
        return bytes >=
               (watch->comm->is_on_one_host ? runtime->one_host_large_bytes : runtime->large_bytes);
    }
    return mpi_call->is_offloaded_when_small ||
           (bytes >= wn_threshold(runtime, mpi_call->kind, watch->comm->is_on_one_host) &&
            (watch->comm->is_on_one_host || bytes >= watch->comm->least_across_hosts));
}

/* The report's older counters are only for the collectives that are listed. */
static void watch_record(watch_t *watch)
{
    wn_observation_t *observation = &watch->observation;
    const series_t *series = watch->series;
    uint64_t usual =
        series->bytes > 0
            ? (uint64_t)((unsigned __int128)series->time * observation->bytes / series->bytes)
            : series->time;
    uint64_t summing = WN_MIN(observation->time, usual);

    observation->live_bytes = share_of(observation->bytes, series->live);
    observation->would_offload = can_read_buffers() && watch_would_offload(watch);
    observation->waiting = observation->time - summing;
    observation->saved = observation->would_offload ? share_of(summing, series->saved) : 0;
    wn_forecast_add(observation);

    wn_sum_t sum = {observation->bytes, observation->live_bytes,
                    share_of(observation->bytes, series->sent), watch->comm->ranks,
                    watch->mpi_call->recipients == NULL};
    if (is_listed(watch) && observation->would_offload) {
        wn_counters_add_sum(&sum);
        wn_counter_add(WN_CALLS_WOULD_OFFLOAD, 1);
    } else if (is_listed(watch)) {
        wn_counters_add_size(&sum);
    }
}

/* The first calls are sampled more often, because there may be few. */
static bool is_sampled(uint64_t number)
{
    return number < SAMPLE_EVERY ? (number & (number - 1)) == 0 : number % SAMPLE_EVERY == 0;
}

int wn_observe(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    size_t bytes = wn_mpi_call_bytes(mpi_call, element);
    watch_t watch = {runtime, mpi_call, element, .observation = {mpi_call->kind, bytes}};

    if (mpi_call->comm == MPI_COMM_NULL) {
        return wn_pass_on(mpi_call, WN_PASSED_COMMUNICATOR);
    }
    if ((watch.comm = observed_get(runtime, mpi_call->comm)) == NULL) {
        wn_error("no memory to observe a communicator");
        return wn_raise_status(mpi_call->comm, WN_ERR_NO_MEMORY);
    }
    if (!watch.comm->is_served) {
        return watch_forward(&watch, WN_PASSED_COMMUNICATOR);
    }
    watch.series =
        &watch.comm->series[element == &wn_horovod_half ? SERIES_HOROVOD : (int)mpi_call->kind]
                           [wn_size_class_of(bytes)];

    wn_counter_t reason = can_read_buffers() ? WN_PASSED_OBSERVED : WN_PASSED_GPU_RUNTIME;
    int error = is_sampled(++watch.series->calls) ? watch_sample(&watch, reason)
                                                  : watch_forward(&watch, reason);
    if (error == MPI_SUCCESS) {
        watch_record(&watch);
    }
    return error;
}
