/* Draws the parts of a scenario. Most are small, so that a million calls take minutes. */
#ifndef WN_UNIT_AGG_SIM_DRAW_H
#define WN_UNIT_AGG_SIM_DRAW_H

#include "unit_tests/agg/support/fault.h"

/* The caller cleans it up. */
wn_plan_t draw_plan(uint64_t *random);

/* How slow, and how unevenly so, the messages and the ranks are. */
void draw_timing(uint64_t *random, sim_cluster_t *cluster);

/* A call on @cluster as it is now. The eccentrics and the aggregators' windows are left at 0. */
testbed_call_t draw_call(uint64_t *random, const sim_cluster_t *cluster);

/* Makes @call long and dense enough for the aggregators to have a part in it. */
void draw_work_for_agg(uint64_t *random, testbed_call_t *call);

/* For a run of @bytes on each rank. Unless @may_fail, it has only sleep and pings. */
fault_t draw_fault(uint64_t *random, const sim_cluster_t *cluster, size_t bytes, bool may_fail);

#endif
