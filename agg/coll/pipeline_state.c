#include "agg/coll/pipeline_state.h"

void wn_pipeline_emit(wn_pipeline_t *pipeline, uint16_t fanout, size_t chunk,
                      const wn_packed_t *packed)
{
    if (fanout == WN_NOWHERE) {
        return;
    }

    wn_send_batch_t *batch = &pipeline->workspace->batches[fanout];
    if (packed->packing == WN_PACKING_VIEW) {
        unsigned lines = wn_buffer_lines(&pipeline->buffer, chunk);
        wn_packed_t measured = pipeline->codec->measure(packed->scan, lines);
        void *body = wn_send_batch_append(batch, chunk, &measured);

        pipeline->codec->pack_shared(pipeline->buffer.type, packed->data, lines, packed->scan,
                                     &measured, body);
    } else {
        memcpy(wn_send_batch_append(batch, chunk, packed), packed->data, packed->size);
    }
}

wn_status_t wn_pipeline_malformed(const wn_recv_desc_t *desc)
{
    wn_error("rank %d sent a malformed record in round %#x", desc->peer->neighbour.rank,
             desc->header.sequence);
    return desc->peer->is_aggregator ? WN_ERR_AGGREGATOR : WN_ERR_PROTOCOL;
}
