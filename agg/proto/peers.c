#include "agg/proto/peers.h"

#include "agg/proto/recv_queue.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    /* In the tree pipeline, dense data converges on a rank from all its links, and more than this
     * overflows a switch's queue of 256 KB. So a flow's credits are shared out among the links. */
    CREDITS_IN_ALL = 9,
    CREDITS_MIN = 3,

    /* An exchange is between two or is sparse, and gets the most. On one host there is little
     * latency to cover, and fewer keep the packets in the cache. */
    CREDITS_MAX_ONE_HOST = 4,
};

static void peers_open(wn_peers_t *peers, const wn_schedule_t *schedule, size_t first, size_t most)
{
    peers->count = schedule->neighbour_count;
    for (size_t i = first; i < peers->count; i++) {
        wn_neighbour_t neighbour = schedule->neighbours[i];
        size_t share = WN_MIN(CREDITS_IN_ALL / (peers->count - first), most);

        peers->peer[i] =
            (wn_peer_t){.neighbour = neighbour,
                        .is_self = neighbour.rank == schedule->rank,
                        .is_aggregator = neighbour.rank >= schedule->ranks,
                        .credits = peers->serves ? WN_CREDITS_MAX : WN_MAX(share, CREDITS_MIN)};
        peers->peer[i].is_distant =
            peers->peer[i].is_aggregator ||
            (!peers->peer[i].is_self && neighbour.tier >= schedule->host_tiers);
    }
}

wn_status_t wn_peers_init(wn_peers_t *peers, const wn_schedule_t *schedule, const wn_codec_t *codec,
                          wn_channel_t *channel)
{
    *peers =
        (wn_peers_t){.channel = channel, .serves = !schedule->has_input, .compressor.codec = codec};
    peers->peer = calloc(schedule->neighbour_count + WN_AGGREGATORS_MAX, sizeof *peers->peer);
    if (peers->peer == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    peers->exchange_credits = schedule->is_on_one_host ? CREDITS_MAX_ONE_HOST : WN_CREDITS_MAX;
    peers_open(peers, schedule, 0, peers->exchange_credits);
    peers->rank_count = peers->count;
    return WN_OK;
}

void wn_peers_set_aggregators(wn_peers_t *peers, const wn_schedule_t *schedule,
                              wn_channel_t *channel)
{
    peers->agg_channel = channel;
    peers_open(peers, schedule, peers->rank_count, WN_CREDITS_MAX);
}

/* An aggregator sends only as it receives, so this bounds both directions. */
void wn_peers_limit_agg(wn_peers_t *peers, size_t window)
{
    peers->agg_packet_max = WN_MIN(window / 2, WN_PACKET_MAX);
    for (size_t i = peers->rank_count; i < peers->count; i++) {
        peers->peer[i].credits = WN_MIN(window / peers->agg_packet_max, WN_CREDITS_MAX);
    }
}

void wn_peers_cleanup(wn_peers_t *peers)
{
    wn_recv_queue_cleanup(peers);
    free(peers->peer);
    *peers = (wn_peers_t){0};
}

void wn_peers_begin_call(wn_peers_t *peers, wn_type_t type, size_t count)
{
    peers->stamp.sequence++;
    peers->stamp.type = type;
    peers->stamp.count = count;
    peers->uses_aggregators = false;
    peers->agg_bytes_sent = 0;
    peers->agg_bytes_received = 0;
    peers->next_tick = 0;
    for (size_t i = 0; i < peers->count; i++) {
        peers->peer[i].used = false;
        peers->peer[i].has_left = false;
    }
    wn_recv_queue_begin_call(peers);
}

static wn_status_t peers_send(wn_peers_t *peers, wn_peer_t *peer, wn_kind_t kind,
                              wn_packet_t *packet)
{
    wn_channel_t *channel = peer->is_aggregator ? peers->agg_channel : peers->channel;
    wn_header_t header = peers->stamp;

    header.kind = kind;
    if (peer->is_self) {
        return wn_recv_queue_accept(peers, peer, &header, packet);
    }

    header.credits = peer->credits;
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        header.consumed[i] = peer->flow[i].reported = peer->flow[i].consumed;
    }

    size_t size = wn_wire_header_size(&header);
    size_t body = packet != NULL ? packet->size + packet->attachment.size : 0;
    peer->used |= kind != WN_KIND_CREDIT && kind != WN_KIND_FIN && kind != WN_KIND_PING;
    peers->bytes_sent += size + body;
    peers->packets_sent += packet != NULL;

    wn_status_t status = channel->ops->send(channel, peer->neighbour.rank, &header, size, packet);
    return status != WN_OK && peer->is_aggregator ? WN_ERR_AGGREGATOR : status;
}

wn_status_t wn_peers_announce(wn_peers_t *peers, wn_agg_share_t agg, size_t first_chunk)
{
    size_t aggregators = peers->count - peers->rank_count;
    wn_status_t status = WN_OK;

    for (size_t seat = 0; seat < aggregators && status == WN_OK; seat++) {
        peers->stamp.announcement = (wn_announcement_t){first_chunk, agg, aggregators, seat, 0};
        status =
            peers_send(peers, &peers->peer[peers->rank_count + seat], WN_KIND_ANNOUNCEMENT, NULL);
    }
    return status;
}

wn_status_t wn_peers_signal(wn_peers_t *peers, wn_peer_t *peer, wn_kind_t kind)
{
    return peers_send(peers, peer, kind, NULL);
}

bool wn_peers_have_credit(const wn_peers_t *peers, const wn_fanout_t *fanout)
{
    for (unsigned i = 0; i < fanout->count; i++) {
        const wn_peer_t *peer = &peers->peer[fanout->neighbours[i]];
        uint16_t spent = peer->flow[fanout->flow].sent - peer->flow[fanout->flow].acknowledged;

        /* Our own copies of an exchange come from several send batches, out of order, so a limit on
         * them could deadlock. The other members' credits bound them. */
        if (fanout->flow == WN_FLOW_ACROSS ? !peer->is_self && spent >= peers->exchange_credits
                                           : spent >= peer->credits) {
            return false;
        }
    }
    return true;
}

wn_status_t wn_peers_send_packet(wn_peers_t *peers, const wn_fanout_t *fanout, wn_packet_t *packet)
{
    wn_status_t status = WN_OK;
    unsigned distant = 0;

    for (unsigned i = 0; i < fanout->count; i++) {
        distant += peers->peer[fanout->neighbours[i]].is_distant;
    }

    wn_packet_t *compressed = wn_compressor_compress(&peers->compressor, peers->channel,
                                                     peers->stamp.type, packet, distant);
    for (unsigned i = 0; i < fanout->count && status == WN_OK; i++) {
        wn_peer_t *peer = &peers->peer[fanout->neighbours[i]];

        peer->flow[fanout->flow].sent++;
        peers->agg_bytes_sent += peer->is_aggregator ? packet->size + packet->attachment.size : 0;
        peers->stamp.is_compressed = compressed != NULL && peer->is_distant;
        status = peers_send(peers, peer, (wn_kind_t)fanout->flow,
                            peers->stamp.is_compressed ? compressed : packet);
    }
    peers->stamp.is_compressed = false;
    wn_packet_release(compressed);
    return status;
}

wn_status_t wn_peers_send_summary(wn_peers_t *peers, wn_peer_t *peer, wn_kind_t kind,
                                  const wn_summary_t *summary)
{
    peers->stamp.summary = *summary;
    return peers_send(peers, peer, kind, NULL);
}

/* One neighbour that cannot be reached is no reason to leave the others waiting. */
static wn_status_t peers_tell_ranks(wn_peers_t *peers, wn_kind_t kind, bool everyone)
{
    wn_status_t status = WN_OK;

    for (wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        if (!peer->is_self && (peer->used || everyone)) {
            wn_status_t sent = peers_send(peers, peer, kind, NULL);

            status = status == WN_OK ? sent : status;
        }
    }
    return status;
}

wn_status_t wn_peers_send_abort(wn_peers_t *peers, const wn_summary_t *culprit)
{
    peers->stamp.summary = *culprit;
    return peers_tell_ranks(peers, WN_KIND_ABORT, true);
}

static bool peer_owes_credits(const wn_peers_t *peers, const wn_peer_t *peer)
{
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        uint16_t owed = peer->flow[i].consumed - peer->flow[i].reported;

        if (owed > 0 &&
            2 * owed >= (i == WN_FLOW_ACROSS ? peers->exchange_credits : peer->its_credits - 1)) {
            return true;
        }
    }
    return false;
}

wn_status_t wn_peers_return_credits(wn_peers_t *peers)
{
    size_t count = peers->uses_aggregators ? peers->count : peers->rank_count;
    wn_status_t status = WN_OK;

    for (size_t i = 0; i < count && status == WN_OK; i++) {
        if (peer_owes_credits(peers, &peers->peer[i])) {
            status = peers_send(peers, &peers->peer[i], WN_KIND_CREDIT, NULL);
        }
    }
    return status;
}

wn_status_t wn_peers_send_fin(wn_peers_t *peers, bool everyone)
{
    return peers_tell_ranks(peers, WN_KIND_FIN, everyone);
}

bool wn_peers_may_leave(const wn_peers_t *peers)
{
    for (size_t i = 0; i < peers->rank_count; i++) {
        const wn_peer_t *peer = &peers->peer[i];

        if (peer->used && !peer->has_left &&
            !peers->channel->ops->is_flushed(peers->channel, peer->neighbour.rank)) {
            return false;
        }
    }
    return true;
}
