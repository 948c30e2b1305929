#include "agg/proto/probe.h"

#include <string.h>

/* A header is one byte: the parity of its round, or this. */
enum { GIVING_UP = 2 };

void wn_probe_begin(wn_probe_t *probe, const wn_peers_t *peers, wn_channel_t *channel,
                    unsigned packets, unsigned rounds)
{
    *probe = (wn_probe_t){.peers = peers,
                          .channel = channel,
                          .packets = packets,
                          .rounds = rounds,
                          .ended[1] = wn_now()};
}

static wn_status_t probe_send_one(wn_probe_t *probe, int rank)
{
    wn_channel_t *channel = probe->channel;
    uint8_t parity = probe->round % 2;
    wn_packet_t *packet = NULL;

    if (probe->packets > 0) {
        if ((packet = channel->ops->allocate(channel)) == NULL) {
            return WN_ERR_NO_MEMORY;
        }
        memset(packet->data, 0, packet->size = WN_PACKET_MAX);
    }

    wn_status_t status = channel->ops->send(channel, rank, &parity, sizeof parity, packet);
    wn_packet_release(packet);
    probe->expected++;
    return status;
}

static wn_status_t probe_send_round(wn_probe_t *probe)
{
    const wn_peers_t *peers = probe->peers;
    wn_status_t status = WN_OK;

    for (unsigned i = 0; i < WN_MAX(probe->packets, 1); i++) {
        for (const wn_peer_t *peer = peers->peer;
             peer < peers->peer + peers->rank_count && status == WN_OK; peer++) {
            status = peer->is_remote ? probe_send_one(probe, peer->neighbour.rank) : WN_OK;
        }
    }
    return status;
}

static void probe_end_round(wn_probe_t *probe)
{
    unsigned parity = probe->round++ % 2;
    uint64_t now = wn_now();

    if (probe->ended[parity] != 0 &&
        (probe->best == 0 || now - probe->ended[parity] < probe->best)) {
        probe->best = now - probe->ended[parity];
    }
    probe->ended[parity] = now;
    probe->received[parity] = 0;
    probe->expected = 0;
}

static wn_status_t probe_step(wn_probe_t *probe)
{
    wn_channel_t *channel = probe->channel;
    wn_status_t status = probe->expected == 0 ? probe_send_round(probe) : WN_OK;
    wn_message_t message;

    if (status != WN_OK || probe->expected == 0 ||
        (status = channel->ops->progress(channel)) != WN_OK) {
        return status;
    }
    while (channel->ops->receive(channel, &message)) {
        wn_packet_release(message.packet);
        if (message.header[0] == GIVING_UP) {
            return WN_ERR_PEER;
        }
        probe->received[message.header[0]]++;
    }
    if (probe->received[probe->round % 2] == probe->expected) {
        probe_end_round(probe);
    }
    return probe->round == probe->rounds ? WN_OK : WN_IN_PROGRESS;
}

wn_status_t wn_probe_progress(wn_probe_t *probe)
{
    const wn_peers_t *peers = probe->peers;
    wn_status_t status = probe_step(probe);

    for (size_t i = 0; i < peers->rank_count && wn_is_error(status); i++) {
        if (peers->peer[i].is_remote) {
            probe->channel->ops->send(probe->channel, peers->peer[i].neighbour.rank,
                                      &(uint8_t){GIVING_UP}, 1, NULL);
        }
    }
    return status == WN_ERR_PEER ? WN_OK : status;
}
