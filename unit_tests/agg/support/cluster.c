#include "unit_tests/agg/support/cluster.h"

#include "unit_tests/agg/support/support.h"

enum { STALL_MAX = 256, SLOWNESS = 8 };

int *sim_hosts(sim_layout_t layout, int ranks)
{
    int *host_of = sim_zeros(ranks, sizeof *host_of);

    for (int rank = 0, uneven = 0; rank < ranks; rank++) {
        uneven += rank == (uneven + 1) * (uneven + 2) / 2;

        const int hosts[SIM_LAYOUT_COUNT] = {rank, 0, rank / 4, rank % 3, uneven};
        host_of[rank] = hosts[layout];
    }
    return host_of;
}

static const wn_codec_t *codec_for(int rank)
{
    unsigned count = 1;

    while (wn_codec_at(count) != NULL) {
        count++;
    }
    return wn_codec_at(rank % count);
}

static bool connector_find(WN_UNUSED wn_connector_t *connector, WN_UNUSED uint64_t group)
{
    return false;
}

static wn_status_t connector_open(wn_connector_t *connector, WN_UNUSED bool shares,
                                  wn_channel_t **channel_p, wn_cause_t *cause)
{
    const sim_connector_t *self = (sim_connector_t *)connector;

    if (self->cluster->agg == NULL) {
        return wn_fail(cause, WN_ERR_NETWORK, "the cluster has none");
    }
    *channel_p = sim_network_channel(self->cluster->agg->network, self->rank);
    return WN_OK;
}

static wn_status_t connector_request(wn_connector_t *connector, const void *request, size_t size,
                                     WN_UNUSED uint32_t skipped, wn_grants_t *grants,
                                     WN_UNUSED wn_cause_t *cause)
{
    sim_agg_t *agg = ((sim_connector_t *)connector)->cluster->agg;

    grants->count = sim_agg_serve(agg, request, size) ? agg->count : 0;
    return WN_OK;
}

static wn_status_t connector_connect(WN_UNUSED wn_connector_t *connector,
                                     WN_UNUSED const wn_grants_t *grants, WN_UNUSED int first_rank,
                                     WN_UNUSED wn_cause_t *cause)
{
    return WN_OK;
}

static void connector_close(WN_UNUSED wn_connector_t *connector, WN_UNUSED bool is_lost)
{
}

wn_status_t sim_plan_copy(wn_plan_t *copy, const wn_plan_t *plan)
{
    wn_status_t status = WN_OK;

    wn_plan_begin(copy, plan->ranks, plan->hosts);
    copy->host_levels = plan->host_levels;
    copy->may_use_aggregators = plan->may_use_aggregators;
    for (int i = 0; i < plan->levels && status == WN_OK; i++) {
        status = wn_plan_add_level(copy, plan->level[i].group_of);
    }
    for (size_t i = 0; i < plan->class_count && status == WN_OK; i++) {
        const wn_class_t *class = &plan->classes[i];

        status = wn_plan_add_class(copy, class->up_to, class->chunk_max, class->weights);
    }
    return status;
}

wn_status_t sim_cluster_build_team(sim_cluster_t *cluster, int rank, wn_team_t *team)
{
    wn_team_params_t params = {.rank = rank,
                               .ranks = cluster->plan.ranks,
                               .connector = &cluster->rank[rank].connector.super};

    wn_team_init(team, &cluster->rank[rank].context, &params);
    team->channel = sim_network_channel(cluster->network, rank);
    team->is_ready = true;

    wn_status_t status = sim_plan_copy(&team->plan, &cluster->plan);
    return status == WN_OK ? wn_team_build(team) : status;
}

wn_status_t sim_cluster_adopt(sim_cluster_t *cluster, const wn_plan_t *plan, uint64_t seed)
{
    static const wn_connector_ops_t ops = {connector_find, connector_open, connector_request,
                                           connector_connect, connector_close};
    int ranks = plan->ranks;
    wn_status_t status = WN_OK;

    *cluster = (sim_cluster_t){.settings = sim_zeros(1, sizeof *cluster->settings),
                               .plan = *plan,
                               .network = sim_network_create(ranks, seed),
                               .rank = sim_zeros(ranks, sizeof *cluster->rank),
                               .random = ~seed,
                               .stall_max = STALL_MAX,
                               .slowness = SLOWNESS};
    cluster->settings->aggregator_timeout = SIM_TIMEOUT / WN_SECOND;
    cluster->settings->aggregator_window = (size_t)WN_CREDITS_MAX * WN_PACKET_MAX;
    for (int i = 0; i < ranks && status == WN_OK; i++) {
        sim_rank_t *rank = &cluster->rank[i];

        rank->connector = (sim_connector_t){{&ops, 0}, cluster, i};
        wn_context_init(&rank->context, &(wn_context_params_t){.settings = cluster->settings,
                                                               .codec = codec_for(i),
                                                               .simulated_time = &rank->now});
        status = sim_cluster_build_team(cluster, i, &rank->team);
    }
    if (status != WN_OK) {
        sim_cluster_cleanup(cluster);
    }
    return status;
}

wn_status_t sim_cluster_attach(sim_cluster_t *cluster, size_t count)
{
    sim_call_t *calls = sim_zeros(cluster->plan.ranks, sizeof *calls);

    sim_cluster_detach(cluster);
    cluster->plan.aggregators = count;
    cluster->agg = sim_agg_create(&cluster->plan, 0, sim_below(&cluster->random, UINT32_MAX));
    for (int i = 0; i < cluster->plan.ranks; i++) {
        cluster->rank[i].connector.super.named = count;
        cluster->rank[i].team.client.retry_at = 0;
        memset(&cluster->rank[i].context.absent_aggregators, 0, sizeof(wn_absences_t));
    }
    cluster->rank[sim_below(&cluster->random, cluster->plan.ranks)].team.client.needs_attach = true;

    sim_verdict_t verdict = sim_cluster_run(cluster, calls, 1);
    free(calls);
    return verdict == SIM_FINISHED ? WN_OK : WN_ERR_AGGREGATOR;
}

void sim_cluster_detach(sim_cluster_t *cluster)
{
    for (int i = 0; i < cluster->plan.ranks; i++) {
        wn_client_detach(&cluster->rank[i].team.client, false);
        cluster->rank[i].connector.super.named = 0;
    }
    cluster->leaked += sim_agg_destroy(cluster->agg);
    cluster->agg = NULL;
}

uint64_t sim_cluster_bytes(const sim_cluster_t *cluster, int rank)
{
    return sim_network_traffic(cluster->network, rank)->bytes +
           (cluster->agg != NULL ? sim_network_traffic(cluster->agg->network, rank)->bytes : 0);
}

unsigned sim_cluster_cleanup(sim_cluster_t *cluster)
{
    for (int i = 0; i < cluster->plan.ranks; i++) {
        wn_team_cleanup(&cluster->rank[i].team);
    }
    sim_cluster_detach(cluster);
    free(cluster->settings);
    free(cluster->rank);
    wn_plan_cleanup(&cluster->plan);
    return cluster->leaked + sim_network_destroy(cluster->network);
}
