#include "agg/core/dump.h"

#include "agg/core/coll_state.h"

#include <inttypes.h>

static void dump_round(const wn_round_t *round, FILE *stream)
{
    const wn_agreement_t *agreement = &round->agreement;
    const wn_pipeline_t *pipeline = &round->pipeline;

    fprintf(stream, "    round %#x: agreement ", wn_proto_sequence(round->workspace->proto));
    if (agreement->is_complete) {
        fprintf(stream, "complete\n");
    } else {
        fprintf(stream, "awaits %u from below and %u from above\n", agreement->children_missing,
                agreement->upstream_missing);
    }
    if (!round->has_pipeline) {
        return;
    }
    fprintf(stream, "    %s of %zu chunks: read %zu, added by tier", wn_algo_name(pipeline->algo),
            pipeline->buffer.chunks, pipeline->read);
    for (unsigned tier = 0; tier < pipeline->schedule->tiers; tier++) {
        fprintf(stream, " %zu", pipeline->added[tier]);
    }
    fprintf(stream, ", finished %zu\n", pipeline->ring->base);
}

static void dump_coll(const wn_coll_t *coll, FILE *stream)
{
    if (coll->args.kind == WN_COLL_SETUP) {
        fprintf(stream, "  rank %d, set-up: ", coll->team->params.rank);
    } else {
        fprintf(stream, "  rank %d, sum %" PRIu64 " of %zu %s: ", coll->team->params.rank,
                coll->number, coll->args.call.count, wn_type_name(coll->args.call.type));
    }
    if (!coll->is_in_phase) {
        fprintf(stream, "queued\n");
        return;
    }
    fprintf(stream, "phase %s, step %u\n", (*coll->phase)->name, coll->step);
    if (coll->exchange == WN_EXCHANGE_ROUND) {
        dump_round(&coll->round, stream);
    }
}

static void dump_peer(const wn_peer_t *peer, int ranks, FILE *stream)
{
    static const char *const names[WN_FLOW_COUNT] = {"up", "across", "down"};
    const wn_credits_t *credits = &peer->credits;

    fprintf(stream, "    %s %d: credits used", peer->is_aggregator ? "aggregator" : "peer",
            peer->neighbour.rank - (peer->is_aggregator ? ranks : 0));
    for (wn_flow_t flow = 0; flow < WN_FLOW_COUNT; flow++) {
        fprintf(stream, " %s %u/%u", names[flow], wn_credits_in_flight(credits, flow),
                wn_credits_limit(credits, flow));
    }
    fprintf(stream, ", packets held");
    for (wn_flow_t flow = 0; flow < WN_FLOW_COUNT; flow++) {
        fprintf(stream, " %s %u", names[flow], wn_credits_held(credits, flow));
    }
    fprintf(stream, "%s%s\n", peer->has_finished ? ", finished" : "",
            peer->missed_pings > 0 ? ", silent" : "");
}

void wn_team_dump(const wn_team_t *team, FILE *stream)
{
    const wn_peers_t *peers = &team->proto.peers;
    size_t count = team->client.attached > 0 ? peers->count : peers->rank_count;

    for (const wn_node_t *node = team->colls.head; node != NULL; node = node->next) {
        dump_coll((const wn_coll_t *)node, stream);
    }
    for (size_t i = 0; i < count; i++) {
        if (!peers->peer[i].is_self) {
            dump_peer(&peers->peer[i], team->params.ranks, stream);
        }
    }
}
