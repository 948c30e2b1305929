/* After a sum that may have used aggregators, the ranks vote on whether all have finished it. No
 * rank returns before that, because another may yet need its help to redo the sum.
 *
 * The sum's round may have been interrupted before its agreement was complete. So this vote repeats
 * that round's ballot, count and type. */
#include "agg/coll/phase/phases.h"
#include "agg/core/exchange.h"

/* Whether the aggregators have sent back a quarter more than we sent them. Their links can then
 * bear a smaller share. */
static bool are_sums_denser(const wn_proto_t *proto)
{
    return 4 * proto->rx.agg_bytes_received > 5 * proto->tx.agg_bytes_sent;
}

static wn_status_t confirm_start(wn_coll_t *coll)
{
    const wn_proto_t *proto = &coll->team->proto;

    return wn_exchange_vote(coll, wn_ballot(coll->ballot.flags |
                                            (coll->was_interrupted ? WN_VOTE_LOST : 0) |
                                            (are_sums_denser(proto) ? WN_VOTE_SUMS_DENSER : 0)));
}

static void confirm_finish(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_client_t *client = &team->client;
    bool is_lost = coll->votes.flags & WN_VOTE_LOST;

    coll->needs_confirm = false;
    wn_coll_take_votes(coll);
    if (is_lost && wn_coll_is_first_rank(coll)) {
        wn_warn("an aggregator was lost in a sum, which the ranks are finishing by themselves");
    }
    coll->outcome.lost_aggregator |= is_lost;
    if (!wn_ballot_moves_data(coll->votes)) {
        return;
    }
    if (is_lost) {
        coll->needs_redo = true;
        wn_client_detach(client, true);
        wn_client_back_off(client, true, wn_context_now(team->context));
    } else {
        coll->outcome.used_aggregators = true;
        client->last_announced = wn_proto_sequence(&team->proto);
        client->share =
            coll->votes.flags & WN_VOTE_SUMS_DENSER ? WN_AGG_SHARE_SPARSE : WN_AGG_SHARE_DENSE;
    }
}

static bool confirm_is_needed(const wn_coll_t *coll)
{
    return coll->needs_confirm;
}

static wn_status_t confirm_progress(wn_coll_t *coll)
{
    if (coll->step++ == 0) {
        return confirm_start(coll);
    }
    confirm_finish(coll);
    return WN_OK;
}

const wn_phase_t wn_phase_confirm = {
    .name = "confirm", .is_needed = confirm_is_needed, .progress = confirm_progress};
