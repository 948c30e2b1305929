/* All the protocol state of one rank of a team, or of one aggregator. It must not be moved. */
#ifndef WN_AGG_PROTO_PROTO_H
#define WN_AGG_PROTO_PROTO_H

#include "agg/proto/send_queue.h"

typedef struct {
    wn_peers_t peers;
    wn_recv_queue_t rx;
    wn_send_queue_t tx;
} wn_proto_t;

/* The channel stays the caller's. All zeros may be cleaned up too. */
wn_status_t wn_proto_init(wn_proto_t *proto, const wn_schedule_t *schedule, const wn_codec_t *codec,
                          wn_channel_t *channel);
void wn_proto_cleanup(wn_proto_t *proto);

/* The sequence number of the current or latest round. */
static inline uint32_t wn_proto_sequence(const wn_proto_t *proto)
{
    return proto->rx.round.sequence;
}

/* Goes on to the next coll, however many rounds this rank made of the last one. */
void wn_proto_begin_coll(wn_proto_t *proto);

void wn_proto_begin_round(wn_proto_t *proto, wn_round_id_t round);

#endif
