#include "pmpi/aid/aid.h"

#include "pmpi/aid/attach.h"
#include "pmpi/aid/recover.h"

#include <stdlib.h>

/* Asking an aggregator that is cut off stalls the job for a whole timeout. So the pauses between
 * retries start at this many timeouts, and double. */
#define PAUSE_TIMEOUTS 4
#define PAUSE_MAX      (900 * WN_SECOND)

/* An aggregator tells early from late by the difference of two sequence numbers, and may hear of no
 * call for long. */
#define CALLS_A_LANE (UINT32_C(1) << 30)

wn_client_state_t *wn_client_create(const wn_settings_t *settings, wn_plan_t *plan)
{
    wn_client_state_t *agg = calloc(1, sizeof *agg);

    if (agg != NULL) {
        agg->settings = settings;
        agg->plan = *plan;
        agg->share = WN_AGG_SHARE_SPARSE;
        agg->wants_attach = true;
        *plan = (wn_plan_t){0};
    }
    return agg;
}

void wn_client_destroy(wn_client_state_t *agg)
{
    if (agg == NULL) {
        return;
    }
    wn_client_detach(agg);
    if (agg->schedule != NULL) {
        wn_schedule_cleanup(agg->schedule);
        free(agg->schedule);
    }
    wn_plan_cleanup(&agg->plan);
    free(agg);
}

/* The first loss in a long while is followed by a retry at once, to regain those that are left. */
static void agg_plan_retry(wn_client_state_t *agg, bool is_after_loss)
{
    uint64_t least = PAUSE_TIMEOUTS * WN_SECOND * agg->settings->aggregator_timeout;
    uint64_t now = wn_now();

    if (is_after_loss && (agg->retry_at == 0 || now > agg->retry_at + 2 * PAUSE_MAX)) {
        agg->pause = 0;
    } else {
        agg->pause = WN_MAX(WN_MIN(2 * agg->pause, PAUSE_MAX), least);
    }
    agg->retry_at = now + agg->pause;
}

static bool agg_lacks_some(const wn_client_state_t *agg)
{
    return agg->attached < agg->settings->aggregators.count;
}

static void agg_refresh(wn_comm_t *comm)
{
    wn_client_state_t *agg = comm->agg;

    if (agg->wants_attach || wn_engine_sequence(comm->engine) - agg->attached_at > CALLS_A_LANE) {
        agg->wants_attach = false;
        wn_client_attach(comm);
        if (agg_lacks_some(agg)) {
            agg_plan_retry(agg, false);
        }
    }
}

static wn_status_t agg_recover(wn_comm_t *comm, const wn_call_t *call, const wn_outcome_t *broken,
                               wn_result_t *result)
{
    if (comm->rank == 0) {
        wn_warn("an aggregator was lost in a sum, which the ranks are finishing by themselves");
    }
    wn_client_detach(comm->agg);
    agg_plan_retry(comm->agg, true);
    wn_counter_add(WN_CALLS_RECOVERED, 1);
    return wn_recover(comm, call, &broken->finished, result);
}

/* The call may have been broken off before its agreement was over, so this one repeats it all. A
 * rank that has found a mismatch must tell any that were broken off before they could. */
static wn_status_t agg_vote(wn_comm_t *comm, const wn_call_t *call, wn_status_t failure,
                            uint16_t flags, wn_result_t *result)
{
    wn_call_t ballot = {.type = call->type,
                        .count = call->count,
                        .source = call->source,
                        .target = call->target,
                        .mem = call->mem,
                        .defers = true,
                        .flags = call->flags | flags,
                        .failure = failure == WN_ERR_MISMATCH ? WN_ERR_PEER : failure};

    return wn_turn(comm, &ballot, result);
}

/* Every call is followed by a vote, or by the gap for one, so that ranks which fail at different
 * points stay in step. */
static wn_status_t agg_confirm(wn_comm_t *comm, const wn_call_t *call, wn_status_t status,
                               wn_result_t *result)
{
    wn_outcome_t outcome = result->outcome;
    bool is_lost = status == WN_ERR_AGGREGATOR ||
                   (status == WN_ERR_PEER && outcome.cause == WN_ERR_AGGREGATOR);
    uint16_t flags = (is_lost ? WN_FLAG_LOST : 0) | (outcome.has_filled_in ? WN_FLAG_FILLED_IN : 0);

    if (status == WN_OK && !outcome.used_aggregators) {
        wn_engine_skip(comm->engine);
        return WN_OK;
    }

    wn_status_t vote = agg_vote(comm, call, is_lost ? WN_OK : status, flags, result);
    if (vote != WN_OK && (is_lost || status == WN_OK)) {
        return vote;
    }
    outcome.flags = result->outcome.flags;
    outcome.is_deferred = false;
    if (vote == WN_OK && (outcome.flags & WN_FLAG_LOST)) {
        status = agg_recover(comm, call, &outcome, result);
    } else if (vote == WN_OK) {
        comm->agg->share =
            outcome.flags & WN_FLAG_FILLED_IN ? WN_AGG_SHARE_SPARSE : WN_AGG_SHARE_DENSE;
        wn_counter_add(WN_CALLS_AGGREGATED, 1);
    }
    if (vote != WN_OK || status == WN_OK) {
        outcome.bytes_sent = result->outcome.bytes_sent;
        result->outcome = outcome;
    }
    return status;
}

wn_status_t wn_client_sum(wn_comm_t *comm, const wn_call_t *call, wn_result_t *result)
{
    wn_client_state_t *agg = comm->agg;

    if (agg == NULL) {
        return wn_turn(comm, call, result);
    }
    agg_refresh(comm);

    /* A clock may only start a vote. */
    wn_call_t aggregated = *call;
    aggregated.agg = agg->attached > 0 ? agg->share : WN_AGG_SHARE_NONE;
    aggregated.agg_window = agg->settings->aggregator_window;
    aggregated.patience = agg->settings->aggregator_timeout * WN_SECOND;
    if (comm->rank == 0 && agg_lacks_some(agg) && wn_now() >= agg->retry_at) {
        aggregated.flags |= WN_FLAG_RETRY;
    }

    wn_status_t status = agg_confirm(comm, &aggregated, wn_turn(comm, &aggregated, result), result);
    agg->wants_attach = status == WN_OK && (result->outcome.flags & WN_FLAG_RETRY);
    return status;
}
