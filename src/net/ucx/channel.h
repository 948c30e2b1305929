/* Making a net's channels, connecting them to other processes, and polling them. */
#ifndef WN_NET_UCX_CHANNEL_H
#define WN_NET_UCX_CHANNEL_H

#include "net/transport.h"

/* The transport's operation of this name. On a remote net the channel's address cannot be guessed,
 * and so proves a sender's right to the channel. */
wn_status_t wn_net_create_channel(wn_transport_t *transport, int rank, wn_channel_t **channel_p,
                                  wn_cause_t *cause);

#endif
