/* Adds what has been done to the process's counters and its trace. */
#ifndef WN_AGG_CORE_STATS_H
#define WN_AGG_CORE_STATS_H

#include "agg/core/coll_state.h"

/* One offloaded sum, on any path. */
typedef struct {
    const wn_call_t *call;
    int ranks;
    uint64_t started;     /* 0 if the sum was not timed */
    uint64_t all_arrived; /* when tracing */
    uint64_t sent_bytes;
    uint64_t live_bytes; /* these three are as in wn_outcome_t */
    uint64_t dropped_bytes;
    uint64_t helped_bytes;
} wn_sum_stats_t;

void wn_stats_record_sum(const wn_sum_stats_t *stats);

/* For a complete coll. */
void wn_stats_record(const wn_coll_t *coll);

#endif
