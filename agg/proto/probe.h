/* A probe times a channel between a rank and its peers on other hosts, before a team uses it. In
 * each round a rank sends to all those peers, and waits for their messages. The peers must probe
 * alike, and nothing else may be sent until all have finished. */
#ifndef WN_AGG_PROTO_PROBE_H
#define WN_AGG_PROTO_PROBE_H

#include "agg/proto/peers.h"

typedef struct {
    const wn_peers_t *peers;
    wn_channel_t *channel;
    unsigned packets; /* to each peer in a round; with 0, a header goes alone */
    unsigned rounds;

    unsigned round;
    unsigned expected;    /* messages in each round; 0 until the first has been sent */
    unsigned received[2]; /* in odd and even rounds, because a peer may be one ahead */
    uint64_t ended[2];    /* the times at which the last two rounds did */

    /* The least time for two rounds in a row. One alone may be short because the rank came late. */
    uint64_t best;
} wn_probe_t;

void wn_probe_begin(wn_probe_t *probe, const wn_peers_t *peers, wn_channel_t *channel,
                    unsigned packets, unsigned rounds);

/* After WN_OK, probe->best is 0 if there was no peer to probe. A rank that fails tells its peers,
 * who then end early, and leave the error to that rank. */
wn_status_t wn_probe_progress(wn_probe_t *probe);

#endif
