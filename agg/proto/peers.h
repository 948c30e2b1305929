/* A rank's links to its neighbours. They stamp each message with its call, keep early ones for
 * the next call, drop late ones, and bound by credits what a neighbour must hold for us.
 *
 * Credits outlive calls and ride on every header, so a short call sends none of its own. */
#ifndef WN_AGG_PROTO_PEERS_H
#define WN_AGG_PROTO_PEERS_H

#include "agg/proto/compressor.h"
#include "agg/topo/schedule.h"
#include "base/queue.h"

typedef struct {
    wn_neighbour_t neighbour;
    bool is_self;
    bool is_aggregator;
    bool is_distant;      /* on another host */
    uint8_t silent_ticks; /* for the watch */
    bool used;            /* we have sent something that it needs for this call */
    bool has_left;        /* it has said FIN for this call */
    uint16_t credits;     /* on each of the up and down flows */
    uint16_t its_credits;
    struct {
        uint16_t sent;
        uint16_t acknowledged;
        uint16_t received;
        uint16_t consumed;
        uint16_t reported;
    } flow[WN_FLOW_COUNT];
    wn_queue_t results; /* descriptors of the down flow, for the pipeline to work off */
} wn_peer_t;

/* A message that has arrived. When its last holder lets go, its credit returns. */
typedef struct {
    wn_node_t node; /* first, so that a node is its descriptor */
    wn_peer_t *peer;
    wn_packet_t *packet;
    size_t offset; /* of the next record to read */
    unsigned holders;
    wn_header_t header;
} wn_recv_desc_t;

typedef struct {
    wn_channel_t *channel;
    wn_peer_t *peer; /* as the schedule numbers its neighbours */
    size_t count;
    size_t rank_count;         /* the links after these go to aggregators */
    bool is_cut;               /* the channel has failed, and will move nothing more */
    bool serves;               /* we are an aggregator */
    uint16_t exchange_credits; /* on every link's across flow, and the same on all ranks */
    wn_header_t stamp;         /* the current call */
    wn_queue_t ready;
    wn_queue_t early;
    wn_compressor_t compressor;
    bool lacks_credit; /* a packet has had to wait, since the owner cleared this */

    /* In all calls so far, to and from others. */
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t packets_sent;

    wn_channel_t *agg_channel; /* touched only while uses_aggregators */
    bool uses_aggregators;
    size_t agg_packet_max;   /* unless one packed chunk is larger; 0 for no limit */
    uint64_t agg_bytes_sent; /* in this call */
    uint64_t agg_bytes_received;
    uint64_t next_tick; /* of the watch; 0 before its first */

    wn_header_t announcement; /* an aggregator's latest */
    bool is_announced;        /* and has yet to act on it */
} wn_peers_t;

wn_status_t wn_peers_init(wn_peers_t *peers, const wn_schedule_t *schedule, const wn_codec_t *codec,
                          wn_channel_t *channel);
void wn_peers_cleanup(wn_peers_t *peers);

/* Between calls: replaces the links to aggregators by those of @schedule, on @channel. Any error
 * on them is WN_ERR_AGGREGATOR. */
void wn_peers_set_aggregators(wn_peers_t *peers, const wn_schedule_t *schedule,
                              wn_channel_t *channel);

/* Keeps about @window bytes under way to each aggregator: two chunks at the least. */
void wn_peers_limit_agg(wn_peers_t *peers, size_t window);

/* The next call is to have the number @sequence. */
static inline void wn_peers_skip_to(wn_peers_t *peers, uint32_t sequence)
{
    peers->stamp.sequence = sequence - 1;
}

void wn_peers_begin_call(wn_peers_t *peers, wn_type_t type, size_t count);

/* Briefs every aggregator on this call. */
wn_status_t wn_peers_announce(wn_peers_t *peers, wn_agg_share_t agg, size_t first_chunk);

/* For an aggregator: gives the announcement on a later call, once. */
bool wn_peers_take_announcement(wn_peers_t *peers, wn_header_t *header);

/* Sends a header alone: a ping, or the credits that answer one. */
wn_status_t wn_peers_signal(wn_peers_t *peers, wn_peer_t *peer, wn_kind_t kind);

/* Takes in what the network has brought. */
wn_status_t wn_peers_poll(wn_peers_t *peers);

/* The next data or roll-call descriptor of this call, held for the caller; or NULL. */
static inline wn_recv_desc_t *wn_peers_next(wn_peers_t *peers)
{
    return (wn_recv_desc_t *)wn_queue_pop(&peers->ready);
}

void wn_recv_desc_release(wn_recv_desc_t *desc);

bool wn_peers_have_credit(const wn_peers_t *peers, const wn_fanout_t *fanout);

/* Spends a credit of each link in @fanout. */
wn_status_t wn_peers_send_packet(wn_peers_t *peers, const wn_fanout_t *fanout, wn_packet_t *packet);

wn_status_t wn_peers_send_summary(wn_peers_t *peers, wn_peer_t *peer, wn_kind_t kind,
                                  const wn_summary_t *summary);

/* To every rank among the neighbours. */
wn_status_t wn_peers_send_abort(wn_peers_t *peers, const wn_summary_t *culprit);

/* Reports the credits that have piled up with no message to ride on. */
wn_status_t wn_peers_return_credits(wn_peers_t *peers);

/* Ending a call. A rank must not return while the network still needs its help to deliver, yet it
 * cannot wait for an answer from a rank that may have returned. So it sends a FIN that
 * nobody waits for, and may leave once that has pushed out all before it, or once the neighbour's
 * own FIN shows that nothing more is needed. After a failed call we cannot tell who has sent
 * to us, so @everyone gets one. */
wn_status_t wn_peers_send_fin(wn_peers_t *peers, bool everyone);
bool wn_peers_may_leave(const wn_peers_t *peers);

#endif
