/* An aggregator is a pipeline with no input of its own. It serves one communicator's top group, for
 * the chunks that are assigned to it. It never blocks, and takes no rank's word unchecked.
 *
 * It has no part in the agreement. Once that is over, rank 0 briefs it on a call that needs it;
 * a later announcement ends a call that the ranks have given up. */
#ifndef WN_AGG_DAEMON_AGGREGATOR_H
#define WN_AGG_DAEMON_AGGREGATOR_H

#include "agg/coll/pipeline.h"

typedef struct {
    wn_plan_t *plan;
    wn_schedule_t schedule;
    wn_peers_t peers;
    wn_pipeline_t pipeline;
    wn_mem_t mem;
    const wn_codec_t *codec;
    bool is_calling;
    uint64_t calls;
    uint64_t reduced; /* bytes in their buffers */
} wn_aggregator_t;

/* The plan and the channel stay the caller's, and must outlive it; it must not be moved. Its first
 * call comes after @sequence. */
wn_status_t wn_aggregator_init(wn_aggregator_t *aggregator, wn_plan_t *plan, uint32_t sequence,
                               const wn_codec_t *codec, wn_channel_t *channel);
void wn_aggregator_cleanup(wn_aggregator_t *aggregator);

/* As wn_lane_progress(). */
wn_status_t wn_aggregator_progress(wn_aggregator_t *aggregator, bool may_add);

static inline uint64_t wn_aggregator_steps(const wn_aggregator_t *aggregator)
{
    return aggregator->pipeline.steps;
}

#endif
