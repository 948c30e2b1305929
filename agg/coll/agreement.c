#include "agg/coll/agreement.h"

static const wn_fanout_t *fanout_at(const wn_schedule_t *schedule, uint16_t index)
{
    return index == WN_NOWHERE ? NULL : &schedule->fanouts[index];
}

void wn_agreement_begin(wn_agreement_t *agreement, const wn_schedule_t *schedule,
                        wn_signature_t signature, wn_ballot_t ballot)
{
    const wn_route_table_t *table = &schedule->tables[0];
    wn_algo_t algo = table->may_switch ? WN_ALGO_TREE : table->algo;
    const wn_route_t *route = wn_schedule_route(schedule, table, algo, 0);

    *agreement = (wn_agreement_t){.children = fanout_at(schedule, route->down),
                                  .summary = {ballot, signature, signature}};
    agreement->children_missing = agreement->children != NULL ? agreement->children->count : 0;
    if (route->height < schedule->tiers) {
        agreement->upstream = fanout_at(schedule, route->into[route->height]);
        agreement->upstream_kind = WN_KIND_AGREEMENT_CHILD;
        agreement->upstream_missing = 1;
    } else if (algo == WN_ALGO_DIRECT) {
        agreement->upstream = fanout_at(schedule, route->into[schedule->tiers - 1]);
        agreement->upstream_kind = WN_KIND_AGREEMENT_OUTSIDE;
        agreement->upstream_missing = schedule->tier[schedule->tiers - 1].size - 1;
    }
}

static bool signature_precedes(wn_signature_t a, wn_signature_t b)
{
    if (a.shape != b.shape) {
        return a.shape < b.shape;
    }
    return a.type != b.type ? a.type < b.type : a.rank < b.rank;
}

wn_status_t wn_agreement_receive(wn_agreement_t *agreement, const wn_recv_desc_t *desc)
{
    const wn_summary_t *other = &desc->header.summary;
    wn_summary_t *own = &agreement->summary;
    unsigned *missing = desc->header.kind == WN_KIND_AGREEMENT_CHILD ? &agreement->children_missing
                                                                     : &agreement->upstream_missing;

    if (*missing == 0) {
        wn_error("rank %d sent an unexpected agreement message", desc->peer->neighbour.rank);
        return WN_ERR_PROTOCOL;
    }
    --*missing;
    own->ballot = wn_ballot_merge(own->ballot, other->ballot);
    own->least = signature_precedes(other->least, own->least) ? other->least : own->least;
    own->greatest =
        signature_precedes(own->greatest, other->greatest) ? other->greatest : own->greatest;
    return WN_OK;
}

static wn_status_t agreement_send(const wn_agreement_t *agreement, wn_send_queue_t *tx,
                                  const wn_fanout_t *fanout, wn_kind_t kind)
{
    wn_status_t status = WN_OK;

    for (unsigned i = 0; fanout != NULL && i < fanout->count && status == WN_OK; i++) {
        wn_peer_t *peer = &tx->peers->peer[fanout->neighbours[i]];

        if (!peer->is_self) {
            status = wn_send_control(tx, peer, kind, &agreement->summary);
        }
    }
    return status;
}

wn_status_t wn_agreement_progress(wn_agreement_t *agreement, wn_send_queue_t *tx)
{
    const wn_summary_t *summary = &agreement->summary;
    wn_status_t status = WN_OK;

    if (!agreement->has_sent_up && agreement->children_missing == 0) {
        agreement->has_sent_up = true;
        status = agreement_send(agreement, tx, agreement->upstream, agreement->upstream_kind);
    }
    if (status == WN_OK && agreement->has_sent_up && !agreement->is_complete &&
        agreement->upstream_missing == 0) {
        agreement->is_complete = true;
        status = agreement_send(agreement, tx, agreement->children, WN_KIND_AGREEMENT_OUTSIDE);
    }
    if (status != WN_OK || !agreement->is_complete) {
        return wn_first_not_ok(status, WN_IN_PROGRESS);
    }
    return summary->least.shape == summary->greatest.shape &&
                   summary->least.type == summary->greatest.type
               ? WN_OK
               : WN_ERR_MISMATCH;
}
