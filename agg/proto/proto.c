#include "agg/proto/proto.h"

wn_status_t wn_proto_init(wn_proto_t *proto, const wn_schedule_t *schedule, const wn_codec_t *codec,
                          wn_channel_t *channel)
{
    wn_recv_queue_init(&proto->rx, &proto->peers, codec);
    wn_send_queue_init(&proto->tx, &proto->rx);
    return wn_peers_init(&proto->peers, schedule, channel);
}

void wn_proto_cleanup(wn_proto_t *proto)
{
    wn_recv_queue_cleanup(&proto->rx);
    wn_peers_cleanup(&proto->peers);
}

void wn_proto_begin_coll(wn_proto_t *proto)
{
    for (size_t i = 0; i < proto->peers.count; i++) {
        proto->peers.peer[i].needs_flush = false;
        proto->peers.peer[i].has_finished = false;
    }
    wn_proto_begin_round(
        proto, (wn_round_id_t){.sequence = wn_sequence_next_coll(wn_proto_sequence(proto))});
}

void wn_proto_begin_round(wn_proto_t *proto, wn_round_id_t round)
{
    proto->tx.agg_bytes_sent = 0;
    wn_recv_queue_begin_round(&proto->rx, round);
}
