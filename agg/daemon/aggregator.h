/* An aggregator runs the pipeline with no input of its own. It serves one team's top group, as the
 * owner of some chunks. It never blocks, and checks all that the ranks send.
 *
 * It takes no part in the agreement. Once that is complete, rank 0 announces the round to it. A
 * later announcement ends a round that the ranks have given up. */
#ifndef WN_AGG_DAEMON_AGGREGATOR_H
#define WN_AGG_DAEMON_AGGREGATOR_H

#include "agg/coll/pipeline.h"

typedef struct {
    wn_plan_t *plan;
    wn_schedule_t schedule;
    wn_proto_t proto;
    wn_workspace_t workspace;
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

/* Rises whenever the aggregator does anything. */
static inline uint64_t wn_aggregator_events(const wn_aggregator_t *aggregator)
{
    return aggregator->workspace.activity + aggregator->proto.rx.bytes_received +
           aggregator->proto.tx.bytes_sent;
}

#endif
