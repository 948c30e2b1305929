#include "agg/proto/recv_queue.h"

#include "agg/proto/compressor.h"
#include "base/assert.h"

#include <stdlib.h>

void wn_recv_queue_init(wn_recv_queue_t *queue, wn_peers_t *peers, const wn_codec_t *codec)
{
    *queue = (wn_recv_queue_t){.peers = peers, .codec = codec};
}

void wn_recv_queue_cleanup(wn_recv_queue_t *queue)
{
    wn_recv_desc_release_all(&queue->ready);
    wn_recv_desc_release_all(&queue->early);
    for (wn_node_t *node; (node = wn_queue_pop(&queue->spare)) != NULL;) {
        free(node);
    }
}

void wn_recv_desc_release(wn_recv_desc_t *desc)
{
    wn_assert(desc->references > 0, "a message of kind %u is released twice", desc->header.kind);
    if (--desc->references > 0) {
        return;
    }
    if (desc->packet != NULL) {
        wn_flow_counters_t *flow = &desc->peer->credits.flow[desc->header.kind];

        ++*(desc->peer->is_self ? &flow->acknowledged : &flow->consumed);
        wn_packet_release(desc->packet);
    }
    wn_queue_push(&desc->queue->spare, &desc->node);
}

void wn_recv_desc_release_all(wn_queue_t *descs)
{
    for (wn_node_t *node; (node = wn_queue_pop(descs)) != NULL;) {
        wn_recv_desc_release((wn_recv_desc_t *)node);
    }
}

static void recv_queue_sort(wn_recv_queue_t *queue, wn_recv_desc_t *desc)
{
    const wn_header_t *header = &desc->header;
    int32_t ahead = wn_sequence_compare(header->sequence, queue->round.sequence);
    bool is_for_coll = wn_sequence_is_same_coll(header->sequence, queue->round.sequence);

    /* Data for other arguments or in another order is dropped, and the agreement reports that. */
    bool matches = !wn_wire_is_data(header) ||
                   (header->shape == queue->round.shape && header->type == queue->round.type &&
                    header->is_interleaved == queue->round.is_interleaved);

    if (is_for_coll && header->kind == WN_KIND_FIN) {
        desc->peer->has_finished = true;
        wn_recv_desc_release(desc);
    } else if ((is_for_coll && header->kind == WN_KIND_ABORT) || (ahead == 0 && matches)) {
        wn_queue_push(&queue->ready, &desc->node);
    } else if (ahead > 0 && !desc->peer->is_aggregator) {
        wn_queue_push(&queue->early, &desc->node);
    } else {
        wn_recv_desc_release(desc);
    }
}

void wn_recv_queue_begin_round(wn_recv_queue_t *queue, wn_round_id_t round)
{
    wn_queue_t waiting = wn_queue_take(&queue->ready);

    queue->round = round;
    queue->agg_bytes_received = 0;
    wn_queue_splice(&waiting, &queue->early);
    for (wn_node_t *node; (node = wn_queue_pop(&waiting)) != NULL;) {
        recv_queue_sort(queue, (wn_recv_desc_t *)node);
    }
}

wn_status_t wn_recv_queue_accept(wn_recv_queue_t *queue, wn_peer_t *peer, const wn_header_t *header,
                                 wn_packet_t *packet)
{
    wn_recv_desc_t *desc = (wn_recv_desc_t *)wn_queue_pop(&queue->spare);

    if (desc == NULL && (desc = malloc(sizeof *desc)) == NULL) {
        wn_error("no memory for a message from rank %d", peer->neighbour.rank);
        return WN_ERR_NO_MEMORY;
    }
    *desc = (wn_recv_desc_t){.queue = queue,
                             .peer = peer,
                             .packet = wn_packet_hold(packet),
                             .references = 1,
                             .header = *header};
    recv_queue_sort(queue, desc);
    return WN_OK;
}

/* Whether a correct peer could have sent this. That bounds what an aggregator holds for a job. */
static bool is_expected(const wn_peers_t *peers, const wn_peer_t *peer, unsigned kind)
{
    if (peers->we_are_aggregator) {
        return kind == WN_KIND_ANNOUNCEMENT || kind == WN_KIND_PING || kind == WN_KIND_CREDIT ||
               (kind == WN_FLOW_UP && wn_credits_held(&peer->credits, kind) < WN_CREDITS_MAX);
    }
    return peer->is_aggregator ? kind == WN_KIND_CREDIT || kind == WN_FLOW_DOWN
                               : kind != WN_KIND_ANNOUNCEMENT;
}

static void recv_queue_keep_announcement(wn_recv_queue_t *queue, const wn_header_t *header)
{
    uint32_t latest =
        queue->has_announcement ? queue->announcement.sequence : queue->round.sequence;

    if (wn_sequence_compare(header->sequence, latest) > 0) {
        queue->announcement = *header;
        queue->has_announcement = true;
    }
}

bool wn_recv_queue_take_announcement(wn_recv_queue_t *queue, wn_header_t *header)
{
    if (!queue->has_announcement) {
        return false;
    }
    *header = queue->announcement;
    queue->has_announcement = false;
    return true;
}

static wn_status_t recv_queue_accept_data(wn_recv_queue_t *queue, wn_peer_t *peer,
                                          const wn_header_t *header, wn_packet_t *packet)
{
    wn_packet_t *original = NULL;

    if (header->is_compressed) {
        wn_status_t status = wn_packet_decompress(queue->codec, queue->peers->channel, header->type,
                                                  packet, &original);
        if (status != WN_OK) {
            wn_error("cannot expand a packet from rank %d: %s", peer->neighbour.rank,
                     wn_status_string(status));
            return status;
        }
        packet = original;
    }
    queue->last_was_compressed = header->is_compressed;
    queue->agg_bytes_received += peer->is_aggregator ? packet->size : 0;
    peer->credits.flow[header->kind].received++;

    wn_status_t status = wn_recv_queue_accept(queue, peer, header, packet);
    wn_packet_release(original);
    return status;
}

static wn_status_t recv_queue_handle(wn_recv_queue_t *queue, const wn_message_t *message)
{
    wn_peer_t *peer = wn_peers_find(queue->peers, message->source);
    wn_header_t header;

    if (peer == NULL || !wn_wire_read_header(message, &header) ||
        !is_expected(queue->peers, peer, header.kind)) {
        wn_error("rank %d sent a malformed header", message->source);
        return WN_ERR_PROTOCOL;
    }
    wn_credits_read(&peer->credits, &header);
    peer->missed_pings = 0;
    queue->bytes_received += message->header_size + (message->packet ? message->packet->size : 0);

    switch (header.kind) {
    case WN_KIND_CREDIT:
        return WN_OK;
    case WN_KIND_ANNOUNCEMENT:
        recv_queue_keep_announcement(queue, &header);
        return WN_OK;
    case WN_KIND_PING:
        peer->awaits_pong = true;
        return WN_OK;
    default:
        return message->packet != NULL
                   ? recv_queue_accept_data(queue, peer, &header, message->packet)
                   : wn_recv_queue_accept(queue, peer, &header, NULL);
    }
}

static wn_status_t recv_queue_poll_channel(wn_recv_queue_t *queue, wn_channel_t *channel)
{
    wn_status_t status = channel->ops->progress(channel);
    wn_message_t message;

    queue->is_cut |= status != WN_OK && channel == queue->peers->channel;
    while (status == WN_OK && channel->ops->receive(channel, &message)) {
        status = recv_queue_handle(queue, &message);
        wn_packet_release(message.packet);
    }
    return status;
}

wn_status_t wn_recv_queue_poll(wn_recv_queue_t *queue)
{
    const wn_peers_t *peers = queue->peers;
    wn_status_t status = recv_queue_poll_channel(queue, peers->channel);

    if (status == WN_OK && peers->uses_aggregators &&
        recv_queue_poll_channel(queue, peers->agg_channel) != WN_OK) {
        return WN_ERR_AGGREGATOR;
    }
    return status;
}
