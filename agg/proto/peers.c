#include "agg/proto/peers.h"

#include "base/assert.h"

#include <stdlib.h>

enum {
    /* In the tree, dense data converges on a rank from all its peers, and more packets than this
     * overflow a switch's queue of 256 KB. So the peers share a flow's credits. */
    CREDITS_IN_ALL = 9,
    CREDITS_MIN = 3,

    /* A direct exchange is between two ranks or is sparse, so it gets the most credits. One host
     * has little latency to cover, and fewer credits keep the packets in the cache. */
    CREDITS_MAX_ONE_HOST = 4,
};

/* Fills the table from @first on, and gives each of those peers at most @most credits. */
static void peers_fill(wn_peers_t *peers, const wn_schedule_t *schedule, size_t first, size_t most)
{
    peers->count = schedule->neighbour_count;
    for (size_t i = first; i < peers->count; i++) {
        wn_neighbour_t neighbour = schedule->neighbours[i];
        size_t share = WN_MIN(CREDITS_IN_ALL / (peers->count - first), most);
        wn_peer_t *peer = &peers->peer[i];

        *peer = (wn_peer_t){.neighbour = neighbour,
                            .is_self = neighbour.rank == schedule->rank,
                            .is_aggregator = neighbour.rank >= schedule->ranks};
        peer->is_remote =
            peer->is_aggregator || (!peer->is_self && neighbour.tier >= schedule->host_tiers);
        peer->credits.limit =
            peers->we_are_aggregator ? WN_CREDITS_MAX : WN_MAX(share, CREDITS_MIN);
        peer->credits.across_limit = most;
    }
}

wn_status_t wn_peers_init(wn_peers_t *peers, const wn_schedule_t *schedule, wn_channel_t *channel)
{
    *peers = (wn_peers_t){.channel = channel, .we_are_aggregator = !schedule->has_input};
    peers->peer = calloc(schedule->neighbour_count + WN_AGGREGATORS_MAX, sizeof *peers->peer);
    if (peers->peer == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    peers_fill(peers, schedule, 0,
               schedule->is_on_one_host ? CREDITS_MAX_ONE_HOST : WN_CREDITS_MAX);
    peers->rank_count = peers->count;
    return WN_OK;
}

void wn_peers_cover_round_trip(wn_peers_t *peers, uint64_t round_trip)
{
    for (wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        wn_window_init(&peer->credits.window, peer->is_remote ? round_trip : 0, peers->rank_count);
    }
}

void wn_peers_cleanup(wn_peers_t *peers)
{
    free(peers->peer);
    *peers = (wn_peers_t){0};
}

void wn_peers_set_aggregators(wn_peers_t *peers, const wn_schedule_t *schedule,
                              wn_channel_t *channel)
{
    wn_assert(schedule->neighbour_count - peers->rank_count <= WN_AGGREGATORS_MAX,
              "%zu neighbours, of which %zu are ranks", schedule->neighbour_count,
              peers->rank_count);
    peers->agg_channel = channel;
    peers_fill(peers, schedule, peers->rank_count, WN_CREDITS_MAX);
}

/* An aggregator sends only as it receives, so this bounds both directions. */
void wn_peers_limit_aggregators(wn_peers_t *peers, size_t window)
{
    peers->agg_packet_max = WN_MIN(window / 2, WN_PACKET_MAX);
    for (size_t i = peers->rank_count; i < peers->count; i++) {
        peers->peer[i].credits.limit = WN_MIN(window / peers->agg_packet_max, WN_CREDITS_MAX);
    }
}

wn_peer_t *wn_peers_find(const wn_peers_t *peers, int rank)
{
    if (peers->we_are_aggregator) {
        return (size_t)rank < peers->count ? &peers->peer[rank] : NULL;
    }
    for (size_t i = 0; i < peers->count; i++) {
        if (peers->peer[i].neighbour.rank == rank && !peers->peer[i].is_self) {
            return &peers->peer[i];
        }
    }
    return NULL;
}
