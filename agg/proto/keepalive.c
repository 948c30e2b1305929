#include "agg/proto/keepalive.h"

enum { PINGS = 8 };

wn_status_t wn_keepalive_tick(wn_keepalive_t *keepalive, wn_send_queue_t *queue, uint64_t now)
{
    const wn_peers_t *peers = queue->peers;
    bool is_first = keepalive->next_tick == 0;
    wn_status_t status = WN_OK;

    if (now < keepalive->next_tick) {
        return WN_OK;
    }
    keepalive->next_tick = now + keepalive->timeout / PINGS;
    for (size_t i = peers->rank_count; i < peers->count && status == WN_OK; i++) {
        wn_peer_t *peer = &peers->peer[i];

        peer->missed_pings = is_first ? 0 : peer->missed_pings + 1;
        if (peer->missed_pings > PINGS) {
            wn_info("aggregator %zu does not answer", i - peers->rank_count);
            status = WN_ERR_AGGREGATOR;
        } else if (peer->missed_pings > 1) {
            status = wn_send_control(queue, peer, WN_KIND_PING, NULL);
        }
    }
    return status;
}

wn_status_t wn_keepalive_ping_ranks(wn_send_queue_t *queue)
{
    const wn_peers_t *peers = queue->peers;
    wn_status_t status = WN_OK;

    for (wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        peer->missed_pings = !peer->is_self && !peer->has_finished;
        if (peer->missed_pings > 0 && status == WN_OK) {
            status = wn_send_control(queue, peer, WN_KIND_PING, NULL);
        }
    }
    return status;
}

size_t wn_keepalive_list_silent(const wn_peers_t *peers, int *ranks, size_t most)
{
    size_t count = 0;

    for (const wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        if (peer->missed_pings > 0 && count++ < most) {
            ranks[count - 1] = peer->neighbour.rank;
        }
    }
    return count;
}
