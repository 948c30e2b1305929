/* The watch notices an aggregator that has been cut off or stopped, which no network reports in
 * good time. It counts unanswered pings, not seconds, so a rank that was itself stopped does not
 * blame the aggregator when it resumes. */
#ifndef WN_AGG_PROTO_KEEPALIVE_H
#define WN_AGG_PROTO_KEEPALIVE_H

#include "agg/proto/peers.h"

/* Call it while idle, with the time. It gives up after about @patience of silence. */
wn_status_t wn_keepalive_tick(wn_peers_t *peers, uint64_t now, uint64_t patience);

/* Pings the ranks among the neighbours. The second lists up to @most of those that have said
 * nothing since, and counts them all. */
wn_status_t wn_keepalive_ping_ranks(wn_peers_t *peers);
size_t wn_keepalive_list_silent(const wn_peers_t *peers, int *ranks, size_t most);

#endif
