/* Pings tell who is still there. They reveal an aggregator that has been cut off or stopped, which
 * no network reports in good time, and the ranks that have not come to a stalled coll. */
#ifndef WN_AGG_PROTO_KEEPALIVE_H
#define WN_AGG_PROTO_KEEPALIVE_H

#include "agg/proto/send_queue.h"

typedef struct {
    uint64_t timeout;   /* nanoseconds for which an aggregator may be silent */
    uint64_t next_tick; /* 0 before the first */
} wn_keepalive_t;

/* Call it while a round that uses aggregators is idle. Returns WN_ERR_AGGREGATOR once one has been
 * silent for about the timeout. It counts missed pings and not seconds, so that a rank which was
 * itself stopped does not blame the aggregator when it resumes. */
wn_status_t wn_keepalive_tick(wn_keepalive_t *keepalive, wn_send_queue_t *queue, uint64_t now);

/* Pings the ranks among the peers that have not finished the current coll. */
wn_status_t wn_keepalive_ping_ranks(wn_send_queue_t *queue);

/* Lists up to @most of those that have sent nothing since, and returns how many there are. */
size_t wn_keepalive_list_silent(const wn_peers_t *peers, int *ranks, size_t most);

#endif
