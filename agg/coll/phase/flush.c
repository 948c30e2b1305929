/* The last phase of a sum. A rank must not return while the network still needs its help to deliver
 * a message, yet it cannot wait for an answer from a rank that may have returned.
 *
 * So it sends a FIN that nobody waits for. It may leave once that has pushed out all the messages
 * before it, or once the peer's own FIN shows that the peer needs nothing more.
 *
 * A rank whose coll has failed first sends an abort to all its peers, who pass that on to theirs. A
 * rank that has finished need not, because nobody can be waiting for it. */
#include "agg/coll/phase/phases.h"

static wn_status_t flush_send(wn_coll_t *coll)
{
    wn_proto_t *proto = &coll->team->proto;
    const wn_peers_t *peers = &proto->peers;
    wn_status_t status = WN_OK;

    /* We cannot tell who has sent to us in a coll that has failed, so every peer gets both. */
    if (coll->error != WN_OK) {
        status = wn_send_to_ranks(&proto->tx, WN_KIND_ABORT, &coll->outcome.abort);
    }
    wn_send_queue_push(&proto->tx); /* or a FIN would be merged with what it is to push out */
    for (wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        if (peer->needs_flush) {
            status = wn_first_not_ok(status, wn_send_control(&proto->tx, peer, WN_KIND_FIN, NULL));
        }
    }
    return status;
}

static bool flush_is_complete(const wn_peers_t *peers)
{
    for (const wn_peer_t *peer = peers->peer; peer < peers->peer + peers->rank_count; peer++) {
        if (peer->needs_flush && !peer->has_finished &&
            !peers->channel->ops->is_flushed(peers->channel, peer->neighbour.rank)) {
            return false;
        }
    }
    return true;
}

static wn_status_t flush_progress(wn_coll_t *coll)
{
    const wn_proto_t *proto = &coll->team->proto;

    /* If the coll fails during the flush, our peers have yet to hear of that. The phase goes on
     * after the sends, because they leave only when the channel is polled. */
    if (coll->step == 0 || coll->flushed_with != coll->error) {
        coll->step = 1;
        coll->flushed_with = coll->error;
        return wn_first_not_ok(flush_send(coll), WN_IN_PROGRESS);
    }
    return proto->rx.is_cut || coll->error == WN_ERR_TIMEOUT || flush_is_complete(&proto->peers)
               ? WN_OK
               : WN_IN_PROGRESS;
}

static bool flush_is_needed(const wn_coll_t *coll)
{
    return !coll->args.is_last || coll->error == WN_OK;
}

const wn_phase_t wn_phase_flush = {
    .name = "flush", .is_needed = flush_is_needed, .progress = flush_progress, .is_final = true};
