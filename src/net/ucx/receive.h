/* Receiving active messages. Whichever thread polls the worker sorts them into their channels. */
#ifndef WN_NET_UCX_RECEIVE_H
#define WN_NET_UCX_RECEIVE_H

#include "net/ucx/state.h"

typedef struct {
    wn_node_t node;
    wn_net_t *net;
    wn_envelope_t envelope;
    wn_message_t message;
} wn_arrival_t;

/* UCX's handler for WN_AM_ID. */
ucs_status_t wn_net_on_message(void *net, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *param);

/* The channel's operation of this name. It takes no lock. */
bool wn_channel_receive(wn_channel_t *channel, wn_message_t *message);

void wn_arrivals_discard(wn_queue_t *arrivals);

#endif
