/* Sending messages as UCX's active messages. */
#ifndef WN_NET_UCX_SEND_H
#define WN_NET_UCX_SEND_H

#include "net/ucx/state.h"

/* What UCX reads until a send is complete. */
typedef struct {
    wn_node_t node;
    wn_net_t *net;
    wn_ep_t *ep;
    wn_packet_t *packet;
    bool is_wireup;
    size_t header_size;
    uint8_t header[sizeof(wn_envelope_t) + 2 * (size_t)WN_HEADER_MAX];
} wn_send_t;

/* The channel's operations of these names. They take no lock. */
wn_status_t wn_channel_send(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                            wn_packet_t *packet);
bool wn_channel_is_flushed(wn_channel_t *channel, int rank);

/* These two need the net's lock. The first hands the queued sends to UCX. */
void wn_channel_post_sends(wn_net_channel_t *channel);
ucs_status_t wn_channel_post_wireup(wn_net_channel_t *channel, const wn_member_t *member);

#endif
