/* The sending half of a multiplexer. */
#ifndef WN_NET_MUX_SEND_H
#define WN_NET_MUX_SEND_H

#include "net/mux/state.h"

/* The channel's operations of these names. They take no lock for each message. */
wn_status_t wn_channel_send(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                            wn_packet_t *packet);
bool wn_channel_is_flushed(wn_channel_t *channel, int rank);

/* The rest need the multiplexer's lock. This hands the queued sends to the driver. */
void wn_channel_post_sends(wn_mux_channel_t *channel);

/* Returns NULL, or why the message could not be sent. */
const char *wn_channel_post_wireup(wn_mux_channel_t *channel, const wn_member_t *member);

/* For the driver, once it no longer reads @send. @error is NULL, or says why the send failed. */
void wn_send_complete(wn_send_t *send, const char *error);

#endif
