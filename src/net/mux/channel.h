/* Making a multiplexer's channels, connecting them to other processes, and polling them. */
#ifndef WN_NET_MUX_CHANNEL_H
#define WN_NET_MUX_CHANNEL_H

#include "net/transport.h"

/* The transport's operation of this name. Towards aggregators the channel's address cannot be
 * guessed, and so proves a sender's right to the channel. */
wn_status_t wn_mux_create_channel(wn_transport_t *transport, int rank, wn_channel_t **channel_p,
                                  wn_cause_t *cause);

#endif
