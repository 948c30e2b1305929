#include "agg/coll/down.h"

#include "agg/coll/emit.h"

void wn_down_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc)
{
    size_t parent = desc->peer - pipeline->tx->peers->peer;

    wn_queue_push(&pipeline->workspace->down_queues[parent], &desc->node);
}

/* Stores the next sum from one parent, and passes it on to our children. */
static wn_status_t down_store_step(wn_pipeline_t *pipeline, wn_queue_t *sums)
{
    wn_recv_desc_t *desc = (wn_recv_desc_t *)sums->head;
    wn_packed_t packed;
    size_t chunk;

    if (desc == NULL) {
        return WN_IN_PROGRESS;
    }

    size_t next = desc->offset;
    if (!wn_wire_read_record(desc->packet, &next, &chunk, &packed) ||
        !wn_pipeline_check(pipeline, chunk, &packed) || chunk < pipeline->ring->base ||
        chunk >= pipeline->read || wn_ring_slot(pipeline->ring, chunk)->is_finished ||
        wn_pipeline_route(pipeline, chunk)->height == pipeline->schedule->tiers) {
        return wn_pipeline_malformed(desc);
    }

    uint16_t fanout = wn_pipeline_route(pipeline, chunk)->down;
    wn_status_t status = wn_emit_reserve(pipeline, fanout, chunk, packed.size);
    if (status == WN_OK) {
        status = pipeline->mem->ops->reserve(pipeline->mem);
    }
    if (status != WN_OK) {
        return status;
    }
    wn_emit(pipeline, fanout, chunk, &packed);
    pipeline->mem->ops->store(pipeline->mem, chunk, &packed);
    wn_ring_finish(pipeline->ring, chunk);
    pipeline->workspace->activity++;

    desc->offset = next;
    if (next == desc->packet->size) {
        wn_recv_desc_release((wn_recv_desc_t *)wn_queue_pop(sums));
    }
    return WN_OK;
}

wn_status_t wn_down_store(wn_pipeline_t *pipeline)
{
    for (size_t i = 0; i < pipeline->schedule->neighbour_count; i++) {
        wn_status_t status;

        while ((status = down_store_step(pipeline, &pipeline->workspace->down_queues[i])) ==
               WN_OK) {
        }
        if (status != WN_IN_PROGRESS) {
            return status;
        }
    }
    return WN_OK;
}
