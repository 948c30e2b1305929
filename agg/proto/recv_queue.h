/* The receive queue checks each message that arrives, takes the credits from its header, and sorts
 * it by round. It keeps a message for a later round, and drops one for an earlier round. */
#ifndef WN_AGG_PROTO_RECV_QUEUE_H
#define WN_AGG_PROTO_RECV_QUEUE_H

#include "agg/proto/peers.h"
#include "base/queue.h"

/* The descriptor of a message that has arrived. Its credit returns with its last reference. */
typedef struct {
    wn_node_t node; /* first, so that a node is its descriptor */
    struct wn_recv_queue *queue;
    wn_peer_t *peer;
    wn_packet_t *packet; /* NULL unless the message is data */
    size_t offset;       /* of the next record to read */
    unsigned references;
    wn_header_t header;
} wn_recv_desc_t;

typedef struct wn_recv_queue {
    wn_peers_t *peers;
    const wn_codec_t *codec;
    wn_round_id_t round; /* the current one */
    wn_queue_t ready;
    wn_queue_t early;
    wn_queue_t spare; /* descriptors for reuse; credits bound their number */

    bool is_cut;                 /* the ranks' channel has failed, and may lose any message */
    bool last_was_compressed;    /* the latest packet */
    uint64_t bytes_received;     /* in all rounds */
    uint64_t agg_bytes_received; /* of data in this round, before compression */

    wn_header_t announcement; /* the latest, if we are an aggregator */
    bool has_announcement;
} wn_recv_queue_t;

void wn_recv_queue_init(wn_recv_queue_t *queue, wn_peers_t *peers, const wn_codec_t *codec);
void wn_recv_queue_cleanup(wn_recv_queue_t *queue);

/* Makes @round the current one, and sorts the waiting messages again. */
void wn_recv_queue_begin_round(wn_recv_queue_t *queue, wn_round_id_t round);

/* Progresses the ranks' channel, and the aggregators' if the round uses them, and takes in what has
 * arrived. Any error on the aggregators' channel is WN_ERR_AGGREGATOR. */
wn_status_t wn_recv_queue_poll(wn_recv_queue_t *queue);

/* Takes in a message that needs no checking, and its own reference to @packet. */
wn_status_t wn_recv_queue_accept(wn_recv_queue_t *queue, wn_peer_t *peer, const wn_header_t *header,
                                 wn_packet_t *packet);

/* Returns the current round's next data or agreement message, or an abort of the current coll; or
 * NULL. The caller releases it. */
static inline wn_recv_desc_t *wn_recv_queue_next(wn_recv_queue_t *queue)
{
    return (wn_recv_desc_t *)wn_queue_pop(&queue->ready);
}

/* For an aggregator: gives the announcement of a later round, once. */
bool wn_recv_queue_take_announcement(wn_recv_queue_t *queue, wn_header_t *header);

void wn_recv_desc_release(wn_recv_desc_t *desc);

/* Releases each descriptor in @descs. */
void wn_recv_desc_release_all(wn_queue_t *descs);

#endif
