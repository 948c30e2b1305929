/* A rank's links to its neighbours. They stamp each message with its call, keep early ones for
 * the next call, drop late ones, and bound by credits what a neighbour must hold for us.
 *
 * Credits outlive calls and ride on every header, so a short call sends none of its own. */
#ifndef WN_AGG_LINKS_H
#define WN_AGG_LINKS_H

#include "agg/schedule.h"
#include "agg/squeezer.h"
#include "base/queue.h"

typedef struct {
    wn_neighbour_t neighbour;
    bool is_self;
    bool is_aggregator;
    bool is_distant;      /* on another host */
    uint8_t silent_ticks; /* for the watch */
    bool used;            /* we have sent something that it needs for this call */
    bool has_left;        /* it has said farewell for this call */
    uint16_t credits;     /* on each of the up and down flows */
    uint16_t its_credits;
    struct {
        uint16_t sent;
        uint16_t acknowledged;
        uint16_t received;
        uint16_t consumed;
        uint16_t reported;
    } flow[WN_FLOW_COUNT];
    wn_queue_t results; /* parcels of the down flow, for the vertex to work off */
} wn_link_t;

/* A message that has arrived. When its last holder lets go, its credit returns. */
typedef struct {
    wn_node_t node; /* first, so that a node is its parcel */
    wn_link_t *link;
    wn_packet_t *packet;
    size_t offset; /* of the next record to read */
    unsigned holders;
    wn_header_t header;
} wn_parcel_t;

typedef struct {
    wn_channel_t *channel;
    wn_link_t *link; /* as the schedule numbers its neighbours */
    size_t count;
    size_t rank_count;         /* the links after these go to aggregators */
    bool is_cut;               /* the channel has failed, and will move nothing more */
    bool serves;               /* we are an aggregator */
    uint16_t exchange_credits; /* on every link's across flow, and the same on all ranks */
    wn_header_t stamp;         /* the current call */
    wn_queue_t ready;
    wn_queue_t early;
    wn_squeezer_t squeezer;
    bool lacks_credit; /* a packet has had to wait, since the owner cleared this */

    /* In all calls so far, to and from others. */
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t packets_sent;

    wn_channel_t *aid_channel; /* touched only while is_aided */
    bool is_aided;
    size_t aid_packet_max;   /* unless one piece is larger; 0 for no limit */
    uint64_t aid_bytes_sent; /* in this call */
    uint64_t aid_bytes_received;
    uint64_t next_tick; /* of the watch; 0 before its first */

    wn_header_t briefing; /* an aggregator's latest */
    bool is_briefed;      /* and has yet to act on it */
} wn_links_t;

wn_status_t wn_links_init(wn_links_t *links, const wn_schedule_t *schedule, const wn_codec_t *codec,
                          wn_channel_t *channel);
void wn_links_cleanup(wn_links_t *links);

/* Between calls: replaces the links to aggregators by those of @schedule, on @channel. Any error
 * on them is WN_ERR_AGGREGATOR. */
void wn_links_set_aggregators(wn_links_t *links, const wn_schedule_t *schedule,
                              wn_channel_t *channel);

/* Keeps about @window bytes under way to each aggregator: two spans at the least. */
void wn_links_limit_aid(wn_links_t *links, size_t window);

/* The next call is to have the number @sequence. */
static inline void wn_links_skip_to(wn_links_t *links, uint32_t sequence)
{
    links->stamp.sequence = sequence - 1;
}

void wn_links_begin_call(wn_links_t *links, wn_type_t type, size_t count);

/* Briefs every aggregator on this call. */
wn_status_t wn_links_brief(wn_links_t *links, wn_aid_t aid, size_t first_span);

/* For an aggregator: gives the briefing on a later call, once. */
bool wn_links_take_briefing(wn_links_t *links, wn_header_t *header);

/* Sends a header alone: a ping, or the credits that answer one. */
wn_status_t wn_links_signal(wn_links_t *links, wn_link_t *link, wn_kind_t kind);

/* Takes in what the network has brought. */
wn_status_t wn_links_poll(wn_links_t *links);

/* The next data or roll-call parcel of this call, held for the caller; or NULL. */
static inline wn_parcel_t *wn_links_next(wn_links_t *links)
{
    return (wn_parcel_t *)wn_queue_pop(&links->ready);
}

void wn_parcel_release(wn_parcel_t *parcel);

bool wn_links_have_credit(const wn_links_t *links, const wn_fanout_t *fanout);

/* Spends a credit of each link in @fanout. */
wn_status_t wn_links_send_packet(wn_links_t *links, const wn_fanout_t *fanout, wn_packet_t *packet);

wn_status_t wn_links_send_tally(wn_links_t *links, wn_link_t *link, wn_kind_t kind,
                                const wn_tally_t *tally);

/* To every rank among the neighbours. */
wn_status_t wn_links_send_abort(wn_links_t *links, const wn_tally_t *culprit);

/* Reports the credits that have piled up with no message to ride on. */
wn_status_t wn_links_return_credits(wn_links_t *links);

/* Ending a call. A rank must not return while the network still needs its help to deliver, yet it
 * cannot wait for an answer from a rank that may have returned. So it sends a farewell that
 * nobody waits for, and may leave once that has pushed out all before it, or once the neighbour's
 * own farewell shows that nothing more is needed. After a failed call we cannot tell who has sent
 * to us, so @everyone gets one. */
wn_status_t wn_links_say_farewell(wn_links_t *links, bool everyone);
bool wn_links_may_leave(const wn_links_t *links);

#endif
