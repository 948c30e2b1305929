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

wn_status_t sim_cluster_init(sim_cluster_t *cluster, int ranks, const int *host_of, int radix,
                             uint64_t seed)
{
    wn_plan_t plan;
    wn_status_t status = wn_plan_init(&plan, ranks, host_of, radix);

    return status == WN_OK ? sim_cluster_adopt(cluster, &plan, seed) : status;
}

wn_status_t sim_cluster_adopt(sim_cluster_t *cluster, const wn_plan_t *plan, uint64_t seed)
{
    int ranks = plan->ranks;
    wn_status_t status = WN_OK;

    *cluster = (sim_cluster_t){.plan = *plan,
                               .network = sim_network_create(ranks, seed),
                               .rank = sim_zeros(ranks, sizeof *cluster->rank),
                               .random = ~seed,
                               .stall_max = STALL_MAX,
                               .slowness = SLOWNESS};
    for (int i = 0; i < ranks && status == WN_OK; i++) {
        sim_rank_t *rank = &cluster->rank[i];

        status = wn_schedule_init(&rank->schedule, &cluster->plan, i);
        if (status == WN_OK) {
            status = wn_engine_create(&rank->schedule, codec_for(i),
                                      sim_network_channel(cluster->network, i), &rank->engine);
        }
    }
    if (status != WN_OK) {
        sim_cluster_cleanup(cluster);
    }
    return status;
}

static void schedule_free(wn_schedule_t *schedule)
{
    if (schedule != NULL) {
        wn_schedule_cleanup(schedule);
        free(schedule);
    }
}

static wn_status_t rank_reschedule(sim_cluster_t *cluster, int index)
{
    sim_rank_t *rank = &cluster->rank[index];
    wn_schedule_t *schedule = sim_zeros(1, sizeof *schedule);
    wn_status_t status = wn_schedule_init(schedule, &cluster->plan, index);

    if (status == WN_OK) {
        status = wn_engine_reschedule(rank->engine, schedule,
                                      sim_network_channel(cluster->agg->network, index));
    }
    rank->has_lost_agg = false;
    schedule_free(status == WN_OK ? rank->aggregated : schedule);
    rank->aggregated = status == WN_OK ? schedule : rank->aggregated;
    return status;
}

wn_status_t sim_cluster_attach(sim_cluster_t *cluster, size_t count)
{
    wn_status_t status = WN_OK;

    sim_cluster_detach(cluster);
    cluster->plan.aggregators = count;
    cluster->agg = sim_agg_create(&cluster->plan, wn_engine_sequence(cluster->rank->engine),
                                  sim_below(&cluster->random, UINT32_MAX));
    for (int i = 0; i < cluster->plan.ranks && status == WN_OK; i++) {
        status = rank_reschedule(cluster, i);
    }
    return status;
}

void sim_cluster_detach(sim_cluster_t *cluster)
{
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
        wn_engine_destroy(cluster->rank[i].engine);
        wn_schedule_cleanup(&cluster->rank[i].schedule);
        schedule_free(cluster->rank[i].aggregated);
    }
    sim_cluster_detach(cluster);
    free(cluster->rank);
    wn_plan_cleanup(&cluster->plan);
    return cluster->leaked + sim_network_destroy(cluster->network);
}
