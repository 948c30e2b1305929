/* Credit-based flow control for one peer. Credits bound the packets that a peer must hold for us.
 *
 * Each flow counts packets with rising counters, modulo 2^16. The counters outlive calls and ride
 * on every header, so a short call sends no message for them alone. */
#ifndef WN_AGG_PROTO_CREDITS_H
#define WN_AGG_PROTO_CREDITS_H

#include "agg/proto/wire.h"

typedef struct {
    uint16_t sent;
    uint16_t acknowledged; /* of those, the ones that the peer has released */
    uint16_t received;
    uint16_t consumed; /* of those, the ones that we have released */
    uint16_t reported; /* the value of consumed in our latest header */
} wn_flow_counters_t;

/* The credits that a long link adds to each limit. The peer need not know of them, as it returns
 * credits in small batches whatever their number. */
typedef struct {
    uint64_t round_trip;          /* in nanoseconds; 0 for a short link */
    uint64_t epoch;               /* the time at which we began to count */
    uint16_t sent[WN_FLOW_COUNT]; /* since then */
    uint16_t least;
    uint16_t extra;
} wn_window_t;

typedef struct {
    uint16_t limit;        /* packets that we may have in flight up, and likewise down */
    uint16_t peer_limit;   /* the peer's own such limit, as its latest header gave it */
    uint16_t across_limit; /* for a direct exchange; the same on all ranks */
    wn_flow_counters_t flow[WN_FLOW_COUNT];
    wn_window_t window;
} wn_credits_t;

static inline uint16_t wn_credits_in_flight(const wn_credits_t *credits, wn_flow_t flow)
{
    return credits->flow[flow].sent - credits->flow[flow].acknowledged;
}

/* The peer's packets that we have not released yet. */
static inline uint16_t wn_credits_held(const wn_credits_t *credits, wn_flow_t flow)
{
    return credits->flow[flow].received - credits->flow[flow].consumed;
}

static inline uint16_t wn_credits_limit(const wn_credits_t *credits, wn_flow_t flow)
{
    return (flow == WN_FLOW_ACROSS ? credits->across_limit : credits->limit) +
           credits->window.extra;
}

/* For a link with this @round_trip, which is shared with @peers in all. */
void wn_window_init(wn_window_t *window, uint64_t round_trip, size_t peers);

/* Counts a packet that is sent on a long link at the time @now, and fits the window to the rate. */
void wn_window_note_packet(wn_window_t *window, wn_flow_t flow, uint64_t now);

/* Puts our counters in an outgoing header, and takes the peer's from an incoming one. */
void wn_credits_write(wn_credits_t *credits, wn_header_t *header);
void wn_credits_read(wn_credits_t *credits, const wn_header_t *header);

/* Whether we owe the peer enough credits to send a message for them alone. */
bool wn_credits_are_due(const wn_credits_t *credits);

#endif
