/* The send queue puts the round and the credits in each message's header, compresses packets where
 * that pays, and hands messages to the peer's channel. They leave when that is next polled. Any
 * error on the aggregators' channel is WN_ERR_AGGREGATOR. */
#ifndef WN_AGG_PROTO_SEND_QUEUE_H
#define WN_AGG_PROTO_SEND_QUEUE_H

#include "agg/proto/compressor.h"
#include "agg/proto/recv_queue.h"

typedef struct {
    wn_peers_t *peers;
    wn_recv_queue_t *loopback; /* takes our messages to ourselves, and knows the current round */
    wn_compressor_t compressor;
    bool lacks_credit; /* a packet has had to wait since the user cleared this */

    uint64_t bytes_sent; /* to others, in all rounds */
    uint64_t packets_sent;
    uint64_t agg_bytes_sent; /* of data in this round, before compression */
} wn_send_queue_t;

void wn_send_queue_init(wn_send_queue_t *queue, wn_recv_queue_t *loopback);

/* Whether each peer in @fanout can take a packet. */
bool wn_send_queue_has_credit(const wn_send_queue_t *queue, const wn_fanout_t *fanout);

/* Spends a credit of each peer in @fanout. */
wn_status_t wn_send_packet(wn_send_queue_t *queue, const wn_fanout_t *fanout, wn_packet_t *packet);

/* Sends a header alone. @summary is NULL unless that kind carries one. */
wn_status_t wn_send_control(wn_send_queue_t *queue, wn_peer_t *peer, wn_kind_t kind,
                            const wn_summary_t *summary);

/* The same to every rank among the peers, even if a send to one fails. */
wn_status_t wn_send_to_ranks(wn_send_queue_t *queue, wn_kind_t kind, const wn_summary_t *summary);

/* Tells the peers in @fanout that we send them nothing directly from @chunk on. */
wn_status_t wn_send_veto(wn_send_queue_t *queue, const wn_fanout_t *fanout, size_t chunk);

/* Tells each aggregator that this round needs it, from @first_chunk on. */
wn_status_t wn_send_announcements(wn_send_queue_t *queue, wn_agg_share_t share, size_t first_chunk);

/* Answers pings. With @returns_credits, also reports the credits that have piled up because no
 * other message has carried them. */
wn_status_t wn_send_acknowledgements(wn_send_queue_t *queue, bool returns_credits);

/* Starts the sends that are queued, so that the peers can work while we do. */
void wn_send_queue_push(const wn_send_queue_t *queue);

#endif
