/* The receiving half of the links. It checks each message that arrives, takes the credits from its
 * header, and sorts it by call. This is what the sending half needs of it; the rest of the engine
 * uses peers.h. */
#ifndef WN_AGG_PROTO_RECV_QUEUE_H
#define WN_AGG_PROTO_RECV_QUEUE_H

#include "agg/proto/peers.h"

/* Takes in a message that needs no checking, and a reference to @packet of its own. */
wn_status_t wn_recv_queue_accept(wn_peers_t *peers, wn_peer_t *peer, const wn_header_t *header,
                                 wn_packet_t *packet);

/* Sorts what came early again, once the stamp is that of a new call. */
void wn_recv_queue_begin_call(wn_peers_t *peers);

void wn_recv_queue_cleanup(wn_peers_t *peers);

#endif
