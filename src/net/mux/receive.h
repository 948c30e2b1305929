/* The receiving half of a multiplexer. Whichever thread polls sorts messages into their channels.
 */
#ifndef WN_NET_MUX_RECEIVE_H
#define WN_NET_MUX_RECEIVE_H

#include "net/mux/state.h"

/* For the driver, with the multiplexer's lock held. Reads a message's @header, which comes with
 * @size bytes of data. Those are to go to the arrival's destination, unless they already start
 * @packet, which is then taken over. Returns NULL if the message is to be dropped. */
wn_arrival_t *wn_arrival_begin(wn_mux_t *mux, const void *header, size_t header_size, size_t size,
                               wn_packet_t *packet);

/* Call it once the data is there. @error is NULL, or says why it never will be. */
void wn_arrival_complete(wn_arrival_t *arrival, const char *error);

/* The channel's operation of this name. It takes no lock. */
bool wn_channel_receive(wn_channel_t *channel, wn_message_t *message);

void wn_arrivals_discard(wn_queue_t *arrivals);

#endif
