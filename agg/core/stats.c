#include "agg/core/stats.h"

#include "base/counters.h"
#include "base/trace.h"

static void stats_record_sum(const wn_coll_t *coll)
{
    const wn_outcome_t *outcome = &coll->outcome;
    uint64_t bytes = wn_call_bytes(&coll->args.call);
    uint64_t end = wn_now();
    wn_sum_t sum = {bytes, WN_MIN(outcome->live_bytes + outcome->dropped_bytes, bytes),
                    outcome->bytes_sent, coll->team->params.ranks};

    wn_counters_add_sum(&sum);
    wn_counter_add(WN_CALLS_OFFLOADED, 1);
    wn_counter_add(WN_CALLS_AGGREGATED, outcome->used_aggregators);
    wn_counter_add(WN_CALLS_RECOVERED, outcome->lost_aggregator);
    wn_counter_add(WN_CALLS_ON_DEVICE, outcome->used_gpu);
    wn_counter_add(WN_CALLS_IPC, outcome->used_ipc);
    wn_counter_add(WN_BYTES_HELPED, WN_MIN(outcome->helped_bytes, bytes));
    wn_counter_add(WN_BYTES_DROPPED, WN_MIN(outcome->dropped_bytes, bytes));
    wn_counter_add(WN_BYTES_SAVED, outcome->saved_bytes);
    wn_counter_add(WN_NANOSECONDS, end - coll->started);
    if (wn_trace_is_on()) {
        wn_trace("offloaded", coll->started, end, "{ss si sI sI sI}", "type",
                 wn_type_name(coll->args.call.type), "ranks", sum.ranks, "bytes", sum.bytes,
                 "bytes_nonzero", sum.live_bytes, "bytes_sent", sum.sent_bytes);
        wn_trace("until all ranks had come", coll->started, coll->all_arrived, "{}");
    }
}

void wn_stats_record(const wn_coll_t *coll)
{
    if (coll->args.kind == WN_COLL_SETUP) {
        wn_trace("set-up", coll->started, wn_now(), "{si}", "ranks", coll->team->params.ranks);
    } else if (coll->status == WN_OK && !coll->outcome.is_deferred) {
        stats_record_sum(coll);
    }
}
