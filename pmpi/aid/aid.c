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

wn_aid_state_t *wn_aid_create(const wn_settings_t *settings, wn_plan_t *plan)
{
    wn_aid_state_t *aid = calloc(1, sizeof *aid);

    if (aid != NULL) {
        aid->settings = settings;
        aid->plan = *plan;
        aid->share = WN_AID_SPARSE;
        aid->wants_attach = true;
        *plan = (wn_plan_t){0};
    }
    return aid;
}

void wn_aid_destroy(wn_aid_state_t *aid)
{
    if (aid == NULL) {
        return;
    }
    wn_aid_detach(aid);
    if (aid->schedule != NULL) {
        wn_schedule_cleanup(aid->schedule);
        free(aid->schedule);
    }
    wn_plan_cleanup(&aid->plan);
    free(aid);
}

/* The first loss in a long while is followed by a retry at once, to regain those that are left. */
static void aid_plan_retry(wn_aid_state_t *aid, bool is_after_loss)
{
    uint64_t least = PAUSE_TIMEOUTS * WN_SECOND * aid->settings->aggregator_timeout;
    uint64_t now = wn_now();

    if (is_after_loss && (aid->retry_at == 0 || now > aid->retry_at + 2 * PAUSE_MAX)) {
        aid->pause = 0;
    } else {
        aid->pause = WN_MAX(WN_MIN(2 * aid->pause, PAUSE_MAX), least);
    }
    aid->retry_at = now + aid->pause;
}

static bool aid_lacks_some(const wn_aid_state_t *aid)
{
    return aid->attached < aid->settings->aggregators.count;
}

static void aid_refresh(wn_comm_t *comm)
{
    wn_aid_state_t *aid = comm->aid;

    if (aid->wants_attach || wn_engine_sequence(comm->engine) - aid->attached_at > CALLS_A_LANE) {
        aid->wants_attach = false;
        wn_aid_attach(comm);
        if (aid_lacks_some(aid)) {
            aid_plan_retry(aid, false);
        }
    }
}

static wn_status_t aid_recover(wn_comm_t *comm, const wn_call_t *call, const wn_outcome_t *broken,
                               wn_result_t *result)
{
    if (comm->rank == 0) {
        wn_warn("an aggregator was lost in a sum, which the ranks are finishing by themselves");
    }
    wn_aid_detach(comm->aid);
    aid_plan_retry(comm->aid, true);
    wn_counter_add(WN_CALLS_RECOVERED, 1);
    return wn_recover(comm, call, &broken->finished, result);
}

/* The call may have been broken off before its roll call was over, so this one repeats it all. A
 * rank that has found a mismatch must tell any that were broken off before they could. */
static wn_status_t aid_vote(wn_comm_t *comm, const wn_call_t *call, wn_status_t failure,
                            uint16_t flags, wn_result_t *result)
{
    wn_call_t ballot = {.type = call->type,
                        .count = call->count,
                        .source = call->source,
                        .target = call->target,
                        .dock = call->dock,
                        .defers = true,
                        .flags = call->flags | flags,
                        .failure = failure == WN_ERR_MISMATCH ? WN_ERR_PEER : failure};

    return wn_turn(comm, &ballot, result);
}

/* Every call is followed by a vote, or by the gap for one, so that ranks which fail at different
 * points stay in step. */
static wn_status_t aid_confirm(wn_comm_t *comm, const wn_call_t *call, wn_status_t status,
                               wn_result_t *result)
{
    wn_outcome_t outcome = result->outcome;
    bool is_lost = status == WN_ERR_AGGREGATOR ||
                   (status == WN_ERR_PEER && outcome.cause == WN_ERR_AGGREGATOR);
    uint16_t flags = (is_lost ? WN_FLAG_LOST : 0) | (outcome.has_filled_in ? WN_FLAG_FILLED_IN : 0);

    if (status == WN_OK && !outcome.was_aided) {
        wn_engine_skip(comm->engine);
        return WN_OK;
    }

    wn_status_t vote = aid_vote(comm, call, is_lost ? WN_OK : status, flags, result);
    if (vote != WN_OK && (is_lost || status == WN_OK)) {
        return vote;
    }
    outcome.flags = result->outcome.flags;
    outcome.is_deferred = false;
    if (vote == WN_OK && (outcome.flags & WN_FLAG_LOST)) {
        status = aid_recover(comm, call, &outcome, result);
    } else if (vote == WN_OK) {
        comm->aid->share = outcome.flags & WN_FLAG_FILLED_IN ? WN_AID_SPARSE : WN_AID_DENSE;
        wn_counter_add(WN_CALLS_AGGREGATED, 1);
    }
    if (vote != WN_OK || status == WN_OK) {
        outcome.bytes_sent = result->outcome.bytes_sent;
        result->outcome = outcome;
    }
    return status;
}

wn_status_t wn_aid_sum(wn_comm_t *comm, const wn_call_t *call, wn_result_t *result)
{
    wn_aid_state_t *aid = comm->aid;

    if (aid == NULL) {
        return wn_turn(comm, call, result);
    }
    aid_refresh(comm);

    /* A clock may only start a vote. */
    wn_call_t aided = *call;
    aided.aid = aid->attached > 0 ? aid->share : WN_AID_NONE;
    aided.aid_window = aid->settings->aggregator_window;
    aided.patience = aid->settings->aggregator_timeout * WN_SECOND;
    if (comm->rank == 0 && aid_lacks_some(aid) && wn_now() >= aid->retry_at) {
        aided.flags |= WN_FLAG_RETRY;
    }

    wn_status_t status = aid_confirm(comm, &aided, wn_turn(comm, &aided, result), result);
    aid->wants_attach = status == WN_OK && (result->outcome.flags & WN_FLAG_RETRY);
    return status;
}
