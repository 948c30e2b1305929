/* The search for a plan. It tries a few trees and, for each tree and size class, a few weights and
 * chunk sizes. It departs from the default plan only for a clear gain, or where the sketch says
 * so. */
#ifndef WN_PLANNER_SEARCH_H
#define WN_PLANNER_SEARCH_H

#include "tools/planner/topology.h"

enum { WN_PROPOSAL_SIZES = 5 };

typedef struct {
    size_t bytes;
    double time, default_time; /* microseconds */
} wn_prediction_t;

typedef struct {
    const wn_topology_t *topology;
    wn_plan_t plan; /* its ranks are the topology's hosts */
    bool is_default;
    wn_prediction_t prediction[WN_PROPOSAL_SIZES]; /* at the topology's density */
    wn_hybrid_rule_t hybrid;
} wn_proposal_t;

/* With @wants_hybrid, also derives a hybrid rule from the probe's timings. Returns false if memory
 * ran out. The topology must outlive the proposal. Call wn_proposal_cleanup() whatever the
 * result. */
bool wn_proposal_search(wn_proposal_t *proposal, const wn_topology_t *topology, bool wants_hybrid);
void wn_proposal_cleanup(wn_proposal_t *proposal);

#endif
