#include "agg/proto/keepalive.h"

#include "base/log.h"

enum { PINGS = 8 };

wn_status_t wn_keepalive_tick(wn_peers_t *peers, uint64_t now, uint64_t patience)
{
    bool is_first = peers->next_tick == 0;
    wn_status_t status = WN_OK;

    if (!peers->uses_aggregators || now < peers->next_tick) {
        return WN_OK;
    }
    peers->next_tick = now + patience / PINGS;
    for (size_t i = peers->rank_count; i < peers->count && status == WN_OK; i++) {
        wn_peer_t *peer = &peers->peer[i];

        peer->silent_ticks = is_first ? 0 : peer->silent_ticks + 1;
        if (peer->silent_ticks > PINGS) {
            wn_info("aggregator %zu does not answer", i - peers->rank_count);
            status = WN_ERR_AGGREGATOR;
        } else if (peer->silent_ticks > 1) {
            status = wn_peers_signal(peers, peer, WN_KIND_PING);
        }
    }
    return status;
}

wn_status_t wn_keepalive_ping_ranks(wn_peers_t *peers)
{
    wn_status_t status = WN_OK;

    for (wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        peer->silent_ticks = !peer->is_self && !peer->has_left;
        if (peer->silent_ticks > 0 && status == WN_OK) {
            status = wn_peers_signal(peers, peer, WN_KIND_PING);
        }
    }
    return status;
}

size_t wn_keepalive_list_silent(const wn_peers_t *peers, int *ranks, size_t most)
{
    size_t count = 0;

    for (const wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        if (peer->silent_ticks > 0 && count++ < most) {
            ranks[count - 1] = peer->neighbour.rank;
        }
    }
    return count;
}
