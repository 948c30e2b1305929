/* Gives a communicator its plan: that of WINNOW_PLAN, or else the default. Only its rank 0 reads
 * the file, so all ranks see the same bytes, whatever their file systems. */
#ifndef WN_PMPI_PLANNING_H
#define WN_PMPI_PLANNING_H

#include "agg/topo/plan_file.h"
#include "pmpi/collect.h"
#include "pmpi/place.h"

typedef struct {
    const wn_settings_t *settings;
    wn_collect_t *collect;
    int rank;
    int ranks;
    const wn_place_t *places;
    const int *host_of; /* NULL if this rank could not number the hosts */
} wn_planning_t;

/* Collective. If the file is of no use to any rank, one says why, and all have the default plan;
 * or with WINNOW_FALLBACK=error, all fail. */
wn_status_t wn_planning_run(const wn_planning_t *planning, wn_plan_t *plan, wn_hybrid_rule_t *rule);

#endif
