/* Adds what a coll has done to the process's counters and its trace. */
#ifndef WN_AGG_CORE_STATS_H
#define WN_AGG_CORE_STATS_H

#include "agg/core/coll_state.h"

void wn_stats_record(const wn_coll_t *coll);

#endif
