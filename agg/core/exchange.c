#include "agg/core/exchange.h"

#include "base/assert.h"
#include "base/trace.h"

#include <inttypes.h>

enum { OOB_BALLOT_VALUES = sizeof(wn_oob_ballot_t) / sizeof(int64_t) };

static wn_status_t exchange_begin(wn_coll_t *coll, wn_exchange_t exchange, wn_ballot_t ballot)
{
    wn_assert(coll->exchange == WN_EXCHANGE_NONE, "exchange %d is under way", coll->exchange);
    coll->exchange = exchange;
    coll->ballot = ballot;
    coll->was_interrupted = false;
    coll->team->activity++;
    return WN_IN_PROGRESS;
}

/* An exchange that is no vote leaves our own ballot as the result. */
static wn_status_t exchange_begin_oob(wn_coll_t *coll, wn_ballot_t ballot)
{
    int ranks = coll->team->params.ranks;

    coll->oob_ballot =
        (wn_oob_ballot_t){.objection = ballot.objector == WN_NO_RANK ? 0 : ranks - ballot.objector,
                          .value = ballot.value,
                          .version = WN_TEAM_VERSION,
                          .negated_version = -WN_TEAM_VERSION};
    return exchange_begin(coll, WN_EXCHANGE_OOB, ballot);
}

wn_status_t wn_exchange_vote(wn_coll_t *coll, wn_ballot_t ballot)
{
    wn_team_t *team = coll->team;
    wn_oob_t *oob = team->params.oob;

    if (team->is_ready) {
        wn_round_begin_vote(&coll->round, &team->workspace, &coll->args.call, ballot);
        return exchange_begin(coll, WN_EXCHANGE_ROUND, ballot);
    }
    exchange_begin_oob(coll, ballot);
    oob->ops->max(oob, (int64_t *)&coll->oob_ballot, OOB_BALLOT_VALUES);
    return WN_IN_PROGRESS;
}

wn_status_t wn_exchange_sum(wn_coll_t *coll, const wn_call_t *call, wn_ballot_t ballot)
{
    wn_team_t *team = coll->team;

    wn_round_begin_sum(&coll->round, &team->workspace, call, ballot, team->client.timeout);
    wn_debug("sum %" PRIu64 ": round %#x has %zu chunks of %zu bytes, by %s", coll->number,
             wn_proto_sequence(&team->proto), coll->round.pipeline.buffer.chunks,
             coll->round.pipeline.buffer.chunk_bytes,
             coll->round.pipeline.may_switch ? wn_route_table_algorithm(coll->round.pipeline.table)
                                             : wn_algo_name(coll->round.pipeline.algo));
    return exchange_begin(coll, WN_EXCHANGE_ROUND, ballot);
}

/* Where only one rank fills each byte, their sum is an allgather or a broadcast. */
static wn_status_t exchange_merge(wn_coll_t *coll, void *bytes, size_t size)
{
    wn_call_t call = {.type = WN_TYPE_INT8, .count = size, .source = bytes, .target = bytes};

    return wn_exchange_sum(coll, &call, wn_ballot(WN_VOTE_PIPELINE));
}

wn_status_t wn_exchange_allgather(wn_coll_t *coll, void *table, size_t row_size)
{
    wn_oob_t *oob = coll->team->params.oob;

    if (coll->team->is_ready) {
        return exchange_merge(coll, table, coll->team->params.ranks * row_size);
    }
    oob->ops->allgather(oob, table, row_size);
    return exchange_begin_oob(coll, wn_ballot(0));
}

wn_status_t wn_exchange_broadcast(wn_coll_t *coll, void *bytes, size_t size)
{
    bool is_ready = coll->team->is_ready;
    wn_oob_t *oob = coll->team->params.oob;
    int64_t *words = bytes;

    wn_assert(size % sizeof *words == 0, "%zu bytes", size);
    for (size_t i = 0; i < size / sizeof *words && !wn_coll_is_first_rank(coll); i++) {
        words[i] = is_ready ? 0 : INT64_MIN; /* what changes neither a sum nor a maximum */
    }
    if (is_ready) {
        return exchange_merge(coll, bytes, size);
    }
    oob->ops->max(oob, words, size / sizeof *words);
    return exchange_begin_oob(coll, wn_ballot(0));
}

static wn_status_t exchange_progress_oob(wn_coll_t *coll)
{
    const wn_oob_ballot_t *all = &coll->oob_ballot;
    wn_team_t *team = coll->team;
    wn_status_t status = team->params.oob->ops->test(team->params.oob, &coll->cause);

    if (status == WN_IN_PROGRESS) {
        return status;
    }
    coll->exchange = WN_EXCHANGE_NONE;
    if (status != WN_OK || all->has_left) {
        return wn_first_not_ok(status, WN_ERR_TIMEOUT);
    }
    if (all->version != -all->negated_version) {
        return wn_fail(&coll->cause, WN_ERR_PROTOCOL, "the ranks run different versions of Winnow");
    }
    coll->votes = wn_ballot(0);
    coll->votes.objector = all->objection ? team->params.ranks - (int)all->objection : WN_NO_RANK;
    coll->votes.value = all->value;
    return WN_OK;
}

static wn_status_t exchange_end_round(wn_coll_t *coll, bool is_interrupted)
{
    coll->exchange = WN_EXCHANGE_NONE;
    coll->votes = coll->round.agreement.summary.ballot;
    coll->was_interrupted = is_interrupted;
    coll->team->activity++;
    return wn_round_end(&coll->round, is_interrupted);
}

static wn_status_t exchange_progress_round(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_round_t *round = &coll->round;
    uint64_t activity = team->workspace.activity;
    wn_status_t status = wn_round_progress(round);

    if (wn_trace_is_on() && coll->all_arrived == 0 && round->agreement.is_complete) {
        coll->all_arrived = wn_now();
    }
    if (status == WN_IN_PROGRESS && round->used_aggregators &&
        team->workspace.activity == activity) {
        return wn_first_not_ok(
            wn_keepalive_tick(&round->keepalive, &team->proto.tx, wn_context_now(team->context)),
            status);
    }
    if (status != WN_OK) {
        return status;
    }
    wn_debug("sum %" PRIu64 ": round %#x is over, and the ranks' flags are %#x", coll->number,
             wn_proto_sequence(&team->proto), round->agreement.summary.ballot.flags);
    return exchange_end_round(coll, false);
}

wn_status_t wn_exchange_progress(wn_coll_t *coll)
{
    if (coll->exchange == WN_EXCHANGE_NONE) {
        return WN_OK;
    }
    return coll->exchange == WN_EXCHANGE_OOB ? exchange_progress_oob(coll)
                                             : exchange_progress_round(coll);
}

wn_status_t wn_exchange_interrupt(wn_coll_t *coll)
{
    wn_debug("sum %" PRIu64 ": the round has lost an aggregator", coll->number);
    return coll->exchange == WN_EXCHANGE_ROUND ? exchange_end_round(coll, true) : WN_OK;
}

void wn_exchange_abandon(wn_coll_t *coll)
{
    static const wn_oob_ballot_t left = {.has_left = true};
    wn_oob_t *oob = coll->team->params.oob;

    if (coll->exchange == WN_EXCHANGE_ROUND) {
        exchange_end_round(coll, false);
    } else if (coll->exchange == WN_EXCHANGE_OOB) {
        coll->exchange = WN_EXCHANGE_NONE;
        oob->ops->cancel(oob, (const int64_t *)&left, OOB_BALLOT_VALUES);
    }
}
