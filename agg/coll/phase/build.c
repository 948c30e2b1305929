/* Builds the team from its plan, which is the default one unless a file has been loaded. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"

/* One host has no link to relieve. Two groups exchange their sums directly, and so already send
 * each value just once. */
static bool wants_aggregators(const wn_coll_t *coll)
{
    const wn_plan_t *plan = &coll->team->plan;
    bool can_use = plan->hosts > 1 && plan->ranks <= WN_LANE_REQUEST_RANKS_MAX &&
                   (plan->levels == 1 || plan->level[plan->levels - 1].widest > 2);

    if (coll->setup.all_name_aggregators && !can_use && wn_coll_is_first_rank(coll)) {
        wn_info("aggregators are of no use to %d ranks on %d hosts", plan->ranks, plan->hosts);
    }
    return coll->setup.all_name_aggregators && can_use;
}

static wn_workers_t *find_workers(const wn_team_t *team, const int *host_of)
{
    int local_rank = 0;
    int local_ranks = 0;

    for (int rank = 0; rank < team->params.ranks; rank++) {
        if (host_of[rank] == host_of[team->params.rank]) {
            local_rank += rank < team->params.rank;
            local_ranks++;
        }
    }
    return wn_context_workers(team->context, local_rank, local_ranks);
}

static wn_status_t build_team(wn_coll_t *coll)
{
    const wn_setup_state_t *setup = &coll->setup;
    wn_team_t *team = coll->team;
    wn_status_t status = WN_OK;

    if (setup->has_bad_plan) {
        return WN_ERR_INVALID;
    }
    if (!setup->has_plan_file) {
        status = wn_plan_init(&team->plan, team->params.ranks, setup->host_of, WN_PLAN_RADIX);
    }
    if (status == WN_OK) {
        team->workers = find_workers(team, setup->host_of);
        team->plan.may_use_aggregators = wants_aggregators(coll);
        status = wn_team_build(team);
    }
    return wn_explain(&coll->cause, status, "making a plan");
}

static bool build_is_needed(const wn_coll_t *coll)
{
    return coll->setup.objector == WN_NO_RANK;
}

static wn_status_t build_progress(wn_coll_t *coll)
{
    wn_status_t status = wn_steps_progress(coll, &(wn_voted_step_t){NULL, build_team}, 1);

    if (status == WN_OK) {
        coll->setup.objector = coll->votes.objector;
    }
    return status;
}

const wn_phase_t wn_phase_build = {
    .name = "build", .is_needed = build_is_needed, .progress = build_progress};
