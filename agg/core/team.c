#include "agg/core/team.h"

#include "base/assert.h"

#include <inttypes.h>
#include <stdlib.h>

void wn_team_init(wn_team_t *team, wn_context_t *context, const wn_team_params_t *params)
{
    *team = (wn_team_t){.context = context, .params = *params};
}

void wn_team_cleanup(wn_team_t *team)
{
    wn_assert(team->colls.head == NULL, "a coll is pending, of %" PRIu64 " sums",
              team->sums_posted);
    wn_workspace_cleanup(&team->workspace);
    wn_proto_cleanup(&team->proto);
    wn_client_detach(&team->client, false);
    wn_schedule_cleanup(&team->schedule);
    wn_plan_cleanup(&team->plan);
    free(team->redo_table);
    if (team->channel != NULL) {
        team->channel->ops->destroy(team->channel);
    }
}

static void team_find_local_peers(wn_team_t *team)
{
    static_assert((int)WN_PLAN_RADIX <= (int)WN_JOB_TERMS_MAX, "a GPU adds a group at once");
    const wn_plan_t *plan = &team->plan;
    wn_team_ipc_t *ipc = &team->ipc;
    int group = plan->level[0].group_of[team->params.rank];

    ipc->is_enabled = true;
    ipc->reduce.members = wn_plan_group_size(plan, 0, group);
    ipc->reduce.is_partial = plan->levels > 1;
    for (unsigned i = 0; i < ipc->reduce.members; i++) {
        ipc->local_peers[i] = wn_plan_member(plan, 0, group, (int)i);
        if (ipc->local_peers[i] == team->params.rank) {
            ipc->reduce.position = i;
        }
    }
}

wn_status_t wn_team_build(wn_team_t *team)
{
    const wn_context_params_t *shared = &team->context->params;

    team->hosts = team->plan.hosts;
    if (shared->settings->cuda_ipc && team->plan.hosts < team->plan.ranks) {
        team_find_local_peers(team);
    }

    wn_status_t status = wn_schedule_init(&team->schedule, &team->plan, team->params.rank);
    if (status == WN_OK) {
        status = wn_proto_init(&team->proto, &team->schedule, shared->codec, team->channel);
    }
    if (status == WN_OK) {
        status = wn_workspace_init(&team->workspace, &team->schedule, shared->codec, &team->proto);
    }
    if (team->plan.may_use_aggregators) {
        team->client = (wn_client_t){.connector = team->params.connector,
                                     .timeout = shared->settings->aggregator_timeout * WN_SECOND,
                                     .needs_attach = true};
    } else {
        wn_plan_cleanup(&team->plan);
    }
    return status;
}

wn_status_t wn_team_reschedule(wn_team_t *team, size_t aggregators, wn_channel_t *channel)
{
    const wn_context_params_t *shared = &team->context->params;
    wn_workspace_t workspace;
    wn_schedule_t schedule;

    team->plan.aggregators = aggregators;

    wn_status_t status = wn_schedule_init(&schedule, &team->plan, team->params.rank);
    if (status == WN_OK) {
        status = wn_workspace_init(&workspace, &schedule, shared->codec, &team->proto);
    }
    if (status != WN_OK) {
        wn_schedule_cleanup(&schedule);
        return status;
    }
    wn_workspace_cleanup(&team->workspace);
    wn_schedule_cleanup(&team->schedule);
    team->schedule = schedule;
    team->workspace = workspace;
    team->workspace.schedule = &team->schedule;
    wn_peers_set_aggregators(&team->proto.peers, &team->schedule, channel);
    wn_peers_limit_aggregators(&team->proto.peers, shared->settings->aggregator_window);
    return WN_OK;
}
