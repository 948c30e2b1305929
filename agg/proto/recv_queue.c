#include "agg/proto/recv_queue.h"

#include "base/log.h"

#include <stdlib.h>

void wn_recv_desc_release(wn_recv_desc_t *desc)
{
    if (--desc->holders > 0) {
        return;
    }
    if (desc->packet != NULL && desc->peer->is_self) {
        desc->peer->flow[desc->header.kind].acknowledged++;
    } else if (desc->packet != NULL) {
        desc->peer->flow[desc->header.kind].consumed++;
    }
    wn_packet_release(desc->packet);
    free(desc);
}

void wn_recv_queue_cleanup(wn_peers_t *peers)
{
    wn_queue_t *queues[] = {&peers->ready, &peers->early};

    for (size_t i = 0; i < WN_COUNT_OF(queues); i++) {
        for (wn_node_t *node; (node = wn_queue_pop(queues[i])) != NULL;) {
            wn_recv_desc_release((wn_recv_desc_t *)node);
        }
    }
}

static void recv_queue_sort(wn_peers_t *peers, wn_recv_desc_t *desc)
{
    const wn_header_t *header = &desc->header;
    int32_t ahead = (int32_t)(header->sequence - peers->stamp.sequence);
    bool agrees = header->count == peers->stamp.count && header->type == peers->stamp.type;

    if (ahead > 0 && !desc->peer->is_aggregator) {
        wn_queue_push(&peers->early, &desc->node);
    } else if (ahead == 0 && header->kind == WN_KIND_FIN) {
        desc->peer->has_left = true;
        wn_recv_desc_release(desc);
    } else if (ahead == 0 && (agrees || desc->packet == NULL)) {
        wn_queue_push(&peers->ready, &desc->node);
    } else {
        /* Late, or data for other arguments than ours, which the agreement will report. */
        wn_recv_desc_release(desc);
    }
}

void wn_recv_queue_begin_call(wn_peers_t *peers)
{
    wn_queue_t early = wn_queue_take(&peers->early);

    for (wn_node_t *node; (node = wn_queue_pop(&early)) != NULL;) {
        recv_queue_sort(peers, (wn_recv_desc_t *)node);
    }
}

wn_status_t wn_recv_queue_accept(wn_peers_t *peers, wn_peer_t *peer, const wn_header_t *header,
                                 wn_packet_t *packet)
{
    wn_recv_desc_t *desc = malloc(sizeof *desc);

    if (desc == NULL) {
        wn_error("no memory for a message from rank %d", peer->neighbour.rank);
        return WN_ERR_NO_MEMORY;
    }
    *desc = (wn_recv_desc_t){
        .peer = peer, .packet = wn_packet_hold(packet), .holders = 1, .header = *header};
    recv_queue_sort(peers, desc);
    return WN_OK;
}

static wn_peer_t *peers_find(wn_peers_t *peers, int rank)
{
    if (peers->serves) {
        return (size_t)rank < peers->count ? &peers->peer[rank] : NULL;
    }
    for (size_t i = 0; i < peers->count; i++) {
        if (peers->peer[i].neighbour.rank == rank && !peers->peer[i].is_self) {
            return &peers->peer[i];
        }
    }
    return NULL;
}

static void peer_take_credits(wn_peer_t *peer, const wn_header_t *header)
{
    peer->its_credits = header->credits;
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        /* A header that was overtaken has an older figure. */
        if ((int16_t)(header->consumed[i] - peer->flow[i].acknowledged) > 0) {
            peer->flow[i].acknowledged = header->consumed[i];
        }
    }
}

/* Whether a correct neighbour could have sent this. That bounds what we hold for it. */
static bool recv_queue_expect(const wn_peers_t *peers, const wn_peer_t *peer,
                              const wn_header_t *header)
{
    unsigned kind = header->kind;

    if (peers->serves) {
        return kind == WN_KIND_ANNOUNCEMENT || kind == WN_KIND_PING || kind == WN_KIND_CREDIT ||
               (kind == WN_FLOW_UP &&
                (uint16_t)(peer->flow[kind].received - peer->flow[kind].consumed) < WN_CREDITS_MAX);
    }
    return peer->is_aggregator ? kind == WN_KIND_CREDIT || kind == WN_FLOW_DOWN
                               : kind != WN_KIND_ANNOUNCEMENT;
}

static void recv_queue_note_announcement(wn_peers_t *peers, const wn_header_t *header)
{
    uint32_t latest = peers->is_announced ? peers->announcement.sequence : peers->stamp.sequence;

    if ((int32_t)(header->sequence - latest) > 0) {
        peers->announcement = *header;
        peers->is_announced = true;
    }
}

bool wn_peers_take_announcement(wn_peers_t *peers, wn_header_t *header)
{
    if (!peers->is_announced) {
        return false;
    }
    *header = peers->announcement;
    peers->is_announced = false;
    return true;
}

static wn_status_t recv_queue_accept_data(wn_peers_t *peers, wn_peer_t *peer,
                                          const wn_header_t *header, wn_packet_t *packet)
{
    wn_packet_t *original = NULL;
    wn_status_t status = header->is_compressed
                             ? wn_compressor_decompress(&peers->compressor, peers->channel,
                                                        header->type, packet, &original)
                             : WN_OK;

    if (status != WN_OK) {
        wn_error("cannot expand a packet from rank %d: %s", peer->neighbour.rank,
                 wn_status_string(status));
        return status;
    }
    /* An aggregator waits for input, not for credit, so it goes by what its ranks have found. */
    if (peers->serves) {
        peers->compressor.mode = header->is_compressed ? WN_LOSSLESS_ALWAYS : WN_LOSSLESS_NEVER;
    }
    packet = original != NULL ? original : packet;
    peer->flow[header->kind].received++;
    peers->agg_bytes_received += peer->is_aggregator ? packet->size : 0;
    status = wn_recv_queue_accept(peers, peer, header, packet);
    wn_packet_release(original);
    return status;
}

static wn_status_t recv_queue_receive(wn_peers_t *peers, wn_channel_t *channel,
                                      const wn_message_t *message)
{
    wn_peer_t *peer = peers_find(peers, message->source);
    size_t body = message->packet != NULL ? message->packet->size : 0;
    wn_header_t header;

    if (peer == NULL || !wn_wire_read_header(message, &header) ||
        !recv_queue_expect(peers, peer, &header)) {
        wn_error("rank %d sent a malformed header", message->source);
        return WN_ERR_PROTOCOL;
    }
    peer_take_credits(peer, &header);
    peer->silent_ticks = 0;
    peers->bytes_received += message->header_size + body;

    switch (header.kind) {
    case WN_KIND_CREDIT:
        return WN_OK;
    case WN_KIND_ANNOUNCEMENT:
        recv_queue_note_announcement(peers, &header);
        return WN_OK;
    case WN_KIND_PING: /* What is still on its way will do for an answer. */
        return channel->ops->is_flushed(channel, message->source)
                   ? wn_peers_signal(peers, peer, WN_KIND_CREDIT)
                   : WN_OK;
    default:
        return message->packet != NULL
                   ? recv_queue_accept_data(peers, peer, &header, message->packet)
                   : wn_recv_queue_accept(peers, peer, &header, NULL);
    }
}

static wn_status_t recv_queue_poll_channel(wn_peers_t *peers, wn_channel_t *channel)
{
    wn_status_t status = channel->ops->progress(channel);
    wn_message_t message;

    peers->is_cut |= status != WN_OK && channel == peers->channel;
    while (status == WN_OK && channel->ops->receive(channel, &message)) {
        status = recv_queue_receive(peers, channel, &message);
        wn_packet_release(message.packet);
    }
    return status;
}

wn_status_t wn_peers_poll(wn_peers_t *peers)
{
    wn_status_t status = recv_queue_poll_channel(peers, peers->channel);

    if (status == WN_OK && peers->uses_aggregators &&
        recv_queue_poll_channel(peers, peers->agg_channel) != WN_OK) {
        return WN_ERR_AGGREGATOR;
    }
    return status;
}
