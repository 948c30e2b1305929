#include "agg/proto/send_queue.h"

#include "base/assert.h"

void wn_send_queue_init(wn_send_queue_t *queue, wn_recv_queue_t *loopback)
{
    *queue = (wn_send_queue_t){
        .peers = loopback->peers, .loopback = loopback, .compressor.codec = loopback->codec};
}

static wn_header_t header_of(const wn_send_queue_t *queue, unsigned kind)
{
    wn_round_id_t round = queue->loopback->round;

    return (wn_header_t){.kind = kind,
                         .type = round.type,
                         .is_interleaved = round.is_interleaved,
                         .sequence = round.sequence,
                         .shape = round.shape};
}

static wn_status_t send_message(wn_send_queue_t *queue, wn_peer_t *peer, wn_header_t *header,
                                wn_packet_t *packet)
{
    wn_channel_t *channel = wn_peers_channel(queue->peers, peer);
    size_t header_size = wn_wire_header_size(header);

    if (peer->is_self) {
        return wn_recv_queue_accept(queue->loopback, peer, header, packet);
    }
    wn_credits_write(&peer->credits, header);
    peer->needs_flush |= header->kind != WN_KIND_CREDIT && header->kind != WN_KIND_FIN &&
                         header->kind != WN_KIND_PING;
    queue->bytes_sent += header_size + (packet ? packet->size + packet->attachment.size : 0);
    queue->packets_sent += packet != NULL;

    wn_status_t status =
        channel->ops->send(channel, peer->neighbour.rank, header, header_size, packet);
    return status != WN_OK && peer->is_aggregator ? WN_ERR_AGGREGATOR : status;
}

bool wn_send_queue_has_credit(const wn_send_queue_t *queue, const wn_fanout_t *fanout)
{
    for (unsigned i = 0; i < fanout->count; i++) {
        const wn_peer_t *peer = &queue->peers->peer[fanout->neighbours[i]];

        /* Our own copies of a direct exchange come from several batches, out of order, so a limit
         * on them could deadlock. The other members' credits bound them. */
        bool is_unlimited = peer->is_self && fanout->flow == WN_FLOW_ACROSS;

        if (!is_unlimited && wn_credits_in_flight(&peer->credits, fanout->flow) >=
                                 wn_credits_limit(&peer->credits, fanout->flow)) {
            return false;
        }
    }
    return true;
}

wn_status_t wn_send_packet(wn_send_queue_t *queue, const wn_fanout_t *fanout, wn_packet_t *packet)
{
    wn_peers_t *peers = queue->peers;
    wn_header_t header = header_of(queue, fanout->flow);
    wn_status_t status = WN_OK;
    unsigned remote_peers = 0;

    wn_assert(wn_send_queue_has_credit(queue, fanout), "flow %u has no credit", fanout->flow);
    for (unsigned i = 0; i < fanout->count; i++) {
        remote_peers += peers->peer[fanout->neighbours[i]].is_remote;
    }

    wn_packet_t *compressed = wn_compressor_compress(&queue->compressor, peers->channel,
                                                     header.type, packet, remote_peers);
    for (unsigned i = 0; i < fanout->count && status == WN_OK; i++) {
        wn_peer_t *peer = &peers->peer[fanout->neighbours[i]];

        peer->credits.flow[fanout->flow].sent++;
        if (peer->credits.window.round_trip != 0) {
            wn_window_note_packet(&peer->credits.window, fanout->flow, wn_now());
        }
        queue->agg_bytes_sent += peer->is_aggregator ? packet->size + packet->attachment.size : 0;
        header.is_compressed = compressed != NULL && peer->is_remote;
        status = send_message(queue, peer, &header, header.is_compressed ? compressed : packet);
    }
    wn_packet_release(compressed);
    return status;
}

void wn_send_queue_push(const wn_send_queue_t *queue)
{
    const wn_peers_t *peers = queue->peers;

    peers->channel->ops->push(peers->channel);
    if (peers->uses_aggregators) {
        peers->agg_channel->ops->push(peers->agg_channel);
    }
}

wn_status_t wn_send_control(wn_send_queue_t *queue, wn_peer_t *peer, wn_kind_t kind,
                            const wn_summary_t *summary)
{
    wn_header_t header = header_of(queue, kind);

    if (summary != NULL) {
        header.summary = *summary;
    }
    return send_message(queue, peer, &header, NULL);
}

wn_status_t wn_send_to_ranks(wn_send_queue_t *queue, wn_kind_t kind, const wn_summary_t *summary)
{
    const wn_peers_t *peers = queue->peers;
    wn_status_t status = WN_OK;

    for (wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        if (!peer->is_self) {
            status = wn_first_not_ok(status, wn_send_control(queue, peer, kind, summary));
        }
    }
    return status;
}

wn_status_t wn_send_veto(wn_send_queue_t *queue, const wn_fanout_t *fanout, size_t chunk)
{
    wn_header_t header = header_of(queue, WN_KIND_VETO);
    wn_status_t status = WN_OK;

    header.vetoed_chunk = chunk;
    for (unsigned i = 0; i < fanout->count && status == WN_OK; i++) {
        status = send_message(queue, &queue->peers->peer[fanout->neighbours[i]], &header, NULL);
    }
    return status;
}

wn_status_t wn_send_announcements(wn_send_queue_t *queue, wn_agg_share_t share, size_t first_chunk)
{
    const wn_peers_t *peers = queue->peers;
    size_t aggregators = peers->count - peers->rank_count;
    wn_header_t header = header_of(queue, WN_KIND_ANNOUNCEMENT);
    wn_status_t status = WN_OK;

    for (size_t i = 0; i < aggregators && status == WN_OK; i++) {
        header.announcement = (wn_announcement_t){first_chunk, share, aggregators, i, 0};
        status = send_message(queue, &peers->peer[peers->rank_count + i], &header, NULL);
    }
    return status;
}

/* A message that is still on its way will do for an answer, so pings cannot pile answers up. */
static bool peer_needs_pong(const wn_peers_t *peers, wn_peer_t *peer)
{
    wn_channel_t *channel = wn_peers_channel(peers, peer);
    bool awaits_pong = peer->awaits_pong;

    peer->awaits_pong = false;
    return awaits_pong && channel->ops->is_flushed(channel, peer->neighbour.rank);
}

wn_status_t wn_send_acknowledgements(wn_send_queue_t *queue, bool returns_credits)
{
    const wn_peers_t *peers = queue->peers;
    size_t count = peers->uses_aggregators ? peers->count : peers->rank_count;
    wn_status_t status = WN_OK;

    for (wn_peer_t *peer = peers->peer; peer < peers->peer + count && status == WN_OK; peer++) {
        if (peer_needs_pong(peers, peer) ||
            (returns_credits && wn_credits_are_due(&peer->credits))) {
            status = wn_send_control(queue, peer, WN_KIND_CREDIT, NULL);
        }
    }
    return status;
}
