#include "agg/proto/send_batch.h"

#include "base/log.h"

/* Where several links converge, what is under way must fit the switch's queue. So on links that are
 * the bottleneck, where more messages cost no time, a packet of the tree pipeline is one chunk. */
static size_t batch_limit(const wn_send_batch_t *batch, const wn_send_queue_t *queue)
{
    const wn_peer_t *peer = &queue->peers->peer[batch->fanout->neighbours[0]];

    if (peer->is_aggregator && queue->peers->agg_packet_max > 0) {
        return queue->peers->agg_packet_max;
    }
    return batch->fanout->flow != WN_FLOW_ACROSS && wn_compressor_is_active(&queue->compressor)
               ? WN_PACKET_MAX / 2
               : WN_PACKET_MAX;
}

/* @size is only an upper bound, so the batch limit is checked with the size of the last chunk. */
static bool batch_has_room(const wn_send_batch_t *batch, const wn_send_queue_t *queue, size_t size)
{
    size_t filled = batch->packet->size;

    return wn_wire_has_room(batch->packet, size) &&
           (filled == 0 || filled + batch->last_size <= batch_limit(batch, queue));
}

wn_status_t wn_send_batch_reserve(wn_send_batch_t *batch, wn_send_queue_t *queue, size_t size)
{
    if (batch->packet != NULL) {
        if (batch_has_room(batch, queue, size)) {
            return WN_OK;
        }

        wn_status_t status = wn_send_batch_flush(batch, queue);
        if (status != WN_OK) {
            return status;
        }
    }

    batch->packet = queue->peers->channel->ops->allocate(queue->peers->channel);
    if (batch->packet == NULL) {
        wn_error("no memory for a packet of %d bytes", WN_PACKET_MAX);
        return WN_ERR_NO_MEMORY;
    }
    return WN_OK;
}

void *wn_send_batch_append(wn_send_batch_t *batch, size_t chunk, const wn_packed_t *packed)
{
    if (batch->packet->size == 0) {
        batch->first_chunk = chunk;
    }
    batch->last_size = packed->size;
    return wn_wire_append(batch->packet, chunk, packed);
}

void wn_send_batch_attach(wn_send_batch_t *batch, size_t chunk, const wn_packed_t *packed,
                          wn_attachment_t attachment)
{
    batch->first_chunk = chunk;
    wn_wire_attach(batch->packet, chunk, packed, attachment);
}

wn_status_t wn_send_batch_flush(wn_send_batch_t *batch, wn_send_queue_t *queue)
{
    if (!wn_send_queue_has_credit(queue, batch->fanout)) {
        queue->lacks_credit = true;
        return WN_IN_PROGRESS;
    }

    wn_status_t status = wn_send_packet(queue, batch->fanout, batch->packet);
    wn_send_batch_discard(batch);
    return status;
}

void wn_send_batch_discard(wn_send_batch_t *batch)
{
    wn_packet_release(batch->packet);
    batch->packet = NULL;
}
