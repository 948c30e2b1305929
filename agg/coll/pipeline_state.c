#include "agg/coll/pipeline_state.h"

wn_status_t wn_pipeline_malformed(const wn_recv_desc_t *desc)
{
    wn_error("rank %d sent a malformed record in round %#x", desc->peer->neighbour.rank,
             desc->header.sequence);
    return desc->peer->is_aggregator ? WN_ERR_AGGREGATOR : WN_ERR_PROTOCOL;
}
