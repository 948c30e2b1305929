#include "agg/coll/agreement.h"

#include "base/log.h"

static const wn_fanout_t *fanout_at(const wn_schedule_t *schedule, uint16_t index)
{
    return index == WN_NOWHERE ? NULL : &schedule->fanouts[index];
}

void wn_agreement_init(wn_agreement_t *agreement, const wn_schedule_t *schedule)
{
    const wn_route_table_t *table = &schedule->tables[0];
    wn_algo_t algo = table->may_switch ? WN_ALGO_TREE : table->algo;
    const wn_route_t *route = wn_schedule_route(schedule, table, algo, 0);

    *agreement = (wn_agreement_t){.children = fanout_at(schedule, route->down)};
    if (route->height < schedule->tiers) {
        agreement->rest = fanout_at(schedule, route->into[route->height]);
        agreement->kind_for_rest = WN_KIND_AGREEMENT_CHILD;
        agreement->rest_count = 1;
    } else if (algo == WN_ALGO_DIRECT) {
        agreement->rest = fanout_at(schedule, route->into[schedule->tiers - 1]);
        agreement->kind_for_rest = WN_KIND_AGREEMENT_REST;
        agreement->rest_count = schedule->tier[schedule->tiers - 1].size - 1;
    }
}

void wn_agreement_begin(wn_agreement_t *agreement, wn_signature_t own, uint64_t flags)
{
    agreement->children_missing = agreement->children != NULL ? agreement->children->count : 0;
    agreement->rest_missing = agreement->rest_count;
    agreement->has_answered = false;
    agreement->is_over = false;
    agreement->summary = (wn_summary_t){own, own, flags};
}

static bool signature_precedes(wn_signature_t a, wn_signature_t b)
{
    if (a.count != b.count) {
        return a.count < b.count;
    }
    return a.type != b.type ? a.type < b.type : a.rank < b.rank;
}

wn_status_t wn_agreement_receive(wn_agreement_t *agreement, const wn_recv_desc_t *desc)
{
    const wn_header_t *header = &desc->header;
    unsigned *missing = header->kind == WN_KIND_AGREEMENT_CHILD ? &agreement->children_missing
                                                                : &agreement->rest_missing;

    if (*missing == 0) {
        wn_error("rank %d answered the roll call out of turn", desc->peer->neighbour.rank);
        return WN_ERR_PROTOCOL;
    }
    --*missing;
    agreement->summary.flags |= header->summary.flags;
    if (signature_precedes(header->summary.least, agreement->summary.least)) {
        agreement->summary.least = header->summary.least;
    }
    if (signature_precedes(agreement->summary.greatest, header->summary.greatest)) {
        agreement->summary.greatest = header->summary.greatest;
    }
    return WN_OK;
}

static wn_status_t agreement_tell(wn_agreement_t *agreement, wn_peers_t *peers,
                                  const wn_fanout_t *fanout, wn_kind_t kind)
{
    wn_status_t status = WN_OK;

    for (unsigned i = 0; fanout != NULL && i < fanout->count && status == WN_OK; i++) {
        wn_peer_t *peer = &peers->peer[fanout->neighbours[i]];

        if (!peer->is_self) {
            status = wn_peers_send_summary(peers, peer, kind, &agreement->summary);
        }
    }
    return status;
}

wn_status_t wn_agreement_progress(wn_agreement_t *agreement, wn_peers_t *peers)
{
    wn_status_t status = WN_OK;

    if (!agreement->has_answered && agreement->children_missing == 0) {
        agreement->has_answered = true;
        status = agreement_tell(agreement, peers, agreement->rest, agreement->kind_for_rest);
    }
    if (status == WN_OK && agreement->has_answered && !agreement->is_over &&
        agreement->rest_missing == 0) {
        agreement->is_over = true;
        status = agreement_tell(agreement, peers, agreement->children, WN_KIND_AGREEMENT_REST);
    }
    return status;
}
