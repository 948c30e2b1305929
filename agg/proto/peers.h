/* The table of those with whom a rank exchanges messages: the neighbours in its schedule. The ranks
 * come first, and any aggregators after them. */
#ifndef WN_AGG_PROTO_PEERS_H
#define WN_AGG_PROTO_PEERS_H

#include "agg/proto/credits.h"
#include "agg/topo/schedule.h"

typedef struct {
    wn_neighbour_t neighbour;
    bool is_self; /* a sum passes between two of our own tiers as it would to another rank */
    bool is_aggregator;
    bool is_remote; /* on another host */
    wn_credits_t credits;

    uint8_t missed_pings;
    bool awaits_pong;

    /* For the current coll. */
    bool needs_flush;  /* we have sent it something that it needs */
    bool has_finished; /* it has sent its FIN */
} wn_peer_t;

typedef struct {
    wn_peer_t *peer; /* as the schedule numbers its neighbours */
    size_t count;
    size_t rank_count;
    bool we_are_aggregator; /* we are an aggregator, and the peers are a team's ranks */

    wn_channel_t *channel;     /* to the ranks */
    wn_channel_t *agg_channel; /* to the aggregators, or NULL */
    bool needs_staging;        /* only packets are registered with the ranks' channel */
    bool uses_aggregators;     /* the current round does; otherwise they are left alone */
    size_t agg_packet_max;     /* a larger packet holds a single chunk; 0 for no limit */
} wn_peers_t;

wn_status_t wn_peers_init(wn_peers_t *peers, const wn_schedule_t *schedule, wn_channel_t *channel);
void wn_peers_cleanup(wn_peers_t *peers);

/* Before the first round: adds the credits that a link with this @round_trip, in nanoseconds,
 * needs. */
void wn_peers_cover_round_trip(wn_peers_t *peers, uint64_t round_trip);

/* Between rounds: replaces the aggregators by those of @schedule, which are on @channel. */
void wn_peers_set_aggregators(wn_peers_t *peers, const wn_schedule_t *schedule,
                              wn_channel_t *channel);

/* Keeps about @window bytes in flight to each aggregator, and at least two chunks. */
void wn_peers_limit_aggregators(wn_peers_t *peers, size_t window);

/* Returns the peer that a message from @rank belongs to, or NULL. */
wn_peer_t *wn_peers_find(const wn_peers_t *peers, int rank);

static inline wn_channel_t *wn_peers_channel(const wn_peers_t *peers, const wn_peer_t *peer)
{
    return peer->is_aggregator ? peers->agg_channel : peers->channel;
}

#endif
