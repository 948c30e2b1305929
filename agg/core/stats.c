#include "agg/core/stats.h"

#include "base/counters.h"
#include "base/trace.h"

void wn_stats_record_sum(const wn_sum_stats_t *stats)
{
    uint64_t bytes = wn_call_bytes(stats->call);
    wn_sum_t sum = {bytes, WN_MIN(stats->live_bytes + stats->dropped_bytes, bytes),
                    stats->sent_bytes, stats->ranks,
                    stats->call->recipients.collective == WN_ALLREDUCE};

    wn_counters_add_sum(&sum);
    wn_counter_add(WN_CALLS_OFFLOADED, 1);
    if (stats->started == 0) {
        return;
    }

    uint64_t end = wn_now();
    wn_counter_add(WN_BYTES_HELPED, WN_MIN(stats->helped_bytes, bytes));
    wn_counter_add(WN_BYTES_DROPPED, WN_MIN(stats->dropped_bytes, bytes));
    wn_counter_add(WN_NANOSECONDS, end - stats->started);
    if (wn_trace_is_on()) {
        wn_trace("offloaded", stats->started, end, "{ss si sI sI sI}", "type",
                 wn_type_name(stats->call->type), "ranks", sum.ranks, "bytes", sum.bytes,
                 "bytes_nonzero", sum.live_bytes, "bytes_sent", sum.sent_bytes);
        wn_trace("until all ranks had come", stats->started, stats->all_arrived, "{}");
    }
}

static void stats_record_coll(const wn_coll_t *coll)
{
    const wn_outcome_t *outcome = &coll->outcome;

    wn_counter_add(WN_CALLS_AGGREGATED, outcome->used_aggregators);
    wn_counter_add(WN_CALLS_RECOVERED, outcome->lost_aggregator);
    wn_counter_add(WN_CALLS_ON_DEVICE, outcome->used_gpu);
    wn_counter_add(WN_CALLS_IPC, outcome->used_ipc);
    wn_counter_add(WN_BYTES_SAVED, outcome->saved_bytes);
    wn_stats_record_sum(&(wn_sum_stats_t){.call = &coll->args.call,
                                          .ranks = coll->team->params.ranks,
                                          .started = coll->started,
                                          .all_arrived = coll->all_arrived,
                                          .sent_bytes = outcome->bytes_sent,
                                          .live_bytes = outcome->live_bytes,
                                          .dropped_bytes = outcome->dropped_bytes,
                                          .helped_bytes = outcome->helped_bytes});
}

void wn_stats_record(const wn_coll_t *coll)
{
    if (coll->args.kind == WN_COLL_SETUP) {
        wn_trace("set-up", coll->started, wn_now(), "{si}", "ranks", coll->team->params.ranks);
    } else if (coll->status == WN_OK && !coll->outcome.is_deferred) {
        stats_record_coll(coll);
    }
}
