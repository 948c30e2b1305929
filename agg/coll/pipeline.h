/* The pipeline moves the data of one sum, a chunk at a time: up the chunk's tree (up.h) and down
 * again (down.h). It never blocks. Each stage does what it can and returns.
 *
 *   source --> read --> add, tier 0 --> add, tier 1 --> ... --> target
 *               |        ^     |         ^     |                 ^   |
 *               v        |     v         |     v                 |   v
 *             parent  children parent children parent       parent   children
 *
 * A chunk leaves this chain at the first tier where another rank owns it, and comes back as a whole
 * sum. The schedule's routes say where; see route_build() in agg/topo/schedule.c.
 *
 * For n bytes in one group of p ranks, the tree sends 2n(p - 1)/p bytes in two hops, and a direct
 * exchange n(p - 1) in one. Zeros are not sent in either. In a reduce or a reduce-scatter,
 * a sum goes across and down only towards its recipients (emit.h).
 *
 * Each stage has its own rising cursor, and takes its chunks in order. That is why credits cannot
 * deadlock: whatever holds a credit that the lowest unfinished chunk needs is a lower chunk, and so
 * is finished. */
#ifndef WN_AGG_COLL_PIPELINE_H
#define WN_AGG_COLL_PIPELINE_H

#include "agg/coll/pipeline_state.h"

typedef struct {
    wn_input_stats_t input;
    wn_finished_t finished;
} wn_pipeline_result_t;

/* The pipeline must not be moved until it has ended. */
void wn_pipeline_begin(wn_pipeline_t *pipeline, wn_workspace_t *workspace, const wn_call_t *call);

/* For an aggregator: the chunks below @chunk went by direct exchange. */
void wn_pipeline_skip_to(wn_pipeline_t *pipeline, size_t chunk);

/* Whether the chunks now go through aggregators. Those of a direct exchange never do. */
static inline bool wn_pipeline_uses_aggregators(const wn_pipeline_t *pipeline)
{
    return pipeline->table->uses_aggregators && pipeline->algo == WN_ALGO_TREE;
}

/* Takes a data message, and the caller's reference to it. */
wn_status_t wn_pipeline_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc);

/* Does a bounded amount of work. Returns WN_OK once the target is complete and all is sent. */
wn_status_t wn_pipeline_progress(wn_pipeline_t *pipeline);

/* Releases all that the pipeline holds, whether or not the sum is complete. */
void wn_pipeline_end(wn_pipeline_t *pipeline, wn_pipeline_result_t *result);

#endif
