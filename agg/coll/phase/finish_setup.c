/* The end of set-up, which tells the user how it went. */
#include "agg/coll/phase/phases.h"
#include "agg/core/exchange.h"

#include <stdlib.h>

static void report_failure(const wn_coll_t *coll)
{
    switch ((wn_fallback_t)wn_coll_settings(coll)->fallback) {
    case WN_FALLBACK_WARN:
        wn_warn("passing the sums of a communicator of %d ranks to the real MPI: %s",
                coll->team->params.ranks, coll->cause.text);
        break;
    case WN_FALLBACK_SILENT:
        wn_debug("falling back: %s", coll->cause.text);
        break;
    case WN_FALLBACK_ERROR:
        wn_error("cannot offload, and WINNOW_FALLBACK=error: %s", coll->cause.text);
        break;
    }
}

static bool fall_back_is_needed(const wn_coll_t *coll)
{
    return coll->setup.objector != WN_NO_RANK;
}

/* Only the objector knows the cause. The others wait in one more vote until it has printed that,
 * because the first of them to raise a fatal error would end the job. */
static wn_status_t fall_back_progress(wn_coll_t *coll)
{
    if (coll->step++ > 0) {
        return WN_ERR_PEER;
    }
    if (coll->setup.objector == coll->team->params.rank) {
        report_failure(coll);
    }
    return wn_exchange_vote(coll, wn_ballot(0));
}

const wn_phase_t wn_phase_fall_back = {
    .name = "fall back", .is_needed = fall_back_is_needed, .progress = fall_back_progress};

static void report_success(const wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;
    const wn_schedule_t *schedule = &team->schedule;
    wn_channel_attr_t attr = team->channel->ops->query(team->channel);

    wn_info("ready: ranks %d, hosts %d, tiers %u, kernels %s, sharing memory with %u%s; "
            "transport %s (%s); plan %s; algorithm %s",
            team->params.ranks, team->hosts, schedule->tiers, team->context->params.codec->name,
            attr.shared_ranks, team->is_crowded ? ", crowded" : "", team->context->transport->name,
            attr.transports[0] != '\0' ? attr.transports : "no peers",
            coll->setup.has_plan_file ? wn_coll_settings(coll)->plan : "default",
            wn_route_table_algorithm(&schedule->tables[schedule->table_count - 1]));
}

static wn_status_t finish_setup_progress(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;

    team->failure = coll->error;
    team->is_ready = coll->error == WN_OK;
    if (team->is_ready && wn_coll_is_first_rank(coll)) {
        report_success(coll);
    }
    /* If an out-of-band exchange has failed, no further vote is possible, so every rank speaks. */
    if (coll->error != WN_OK && coll->error != WN_ERR_PEER && coll->error != WN_ERR_TIMEOUT) {
        report_failure(coll);
    }
    free(coll->setup.host_of);
    free(coll->setup.places);
    free(coll->setup.addresses);
    return WN_OK;
}

const wn_phase_t wn_phase_finish_setup = {
    .name = "finish", .progress = finish_setup_progress, .is_final = true};
