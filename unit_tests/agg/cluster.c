#include "unit_tests/agg/cluster.h"

#include "unit_tests/agg/support.h"

/* Turns of each rank in which nothing happens, before we look for a deadlock. */
enum { IDLE_TURNS = 256 };

typedef struct {
    sim_cluster_t *cluster;
    sim_call_t *calls;
    size_t count;
    size_t unfinished; /* parts of calls */
    uint64_t events;   /* of the engines */
    bool has_failed;
} run_t;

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
    *cluster = (sim_cluster_t){.network = sim_network_create(ranks, seed),
                               .rank = sim_zeros(ranks, sizeof *cluster->rank),
                               .random = ~seed};

    wn_status_t status = wn_plan_init(&cluster->plan, ranks, host_of, radix);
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

unsigned sim_cluster_cleanup(sim_cluster_t *cluster)
{
    for (int i = 0; i < cluster->plan.ranks; i++) {
        wn_engine_destroy(cluster->rank[i].engine);
        wn_schedule_cleanup(&cluster->rank[i].schedule);
    }
    free(cluster->rank);
    wn_plan_cleanup(&cluster->plan);
    return sim_network_destroy(cluster->network);
}

static bool run_may_start(const run_t *run, const sim_rank_t *rank)
{
    for (int i = 0; rank->waits_for_all && i < run->cluster->plan.ranks; i++) {
        if (run->cluster->rank[i].returned < rank->returned) {
            return false;
        }
    }
    return rank->returned < run->count;
}

static void run_step(run_t *run, int index)
{
    sim_cluster_t *cluster = run->cluster;
    sim_rank_t *rank = &cluster->rank[index];
    wn_activity_t activity;

    if (!rank->is_calling && !run_may_start(run, rank)) {
        return;
    }

    sim_call_t *part = &run->calls[rank->returned * cluster->plan.ranks + index];
    if (!rank->is_calling) {
        rank->is_calling = true;
        rank->slowness = sim_below(&cluster->random, 4) == 0 ? 8 : 1;
        wn_engine_start(rank->engine, &part->call);
        run->events++;
    }
    part->status = wn_engine_progress(rank->engine, &activity);
    run->events += activity != WN_ACTIVITY_NONE;
    if (part->status != WN_IN_PROGRESS) {
        part->outcome = wn_engine_outcome(rank->engine);
        rank->is_calling = false;
        rank->returned++;
        rank->waits_for_all = sim_below(&cluster->random, 2) == 0;
        run->has_failed |= part->status != WN_OK && part->status != WN_ERR_MISMATCH;
        run->unfinished--;
        run->events++;
    }
}

static void run_turn(run_t *run)
{
    sim_cluster_t *cluster = run->cluster;
    int index = (int)sim_below(&cluster->random, cluster->plan.ranks);
    sim_rank_t *rank = &cluster->rank[index];

    if (rank->stall > 0) {
        rank->stall--;
    } else if (sim_below(&cluster->random, 256) == 0) {
        rank->stall = sim_below(&cluster->random, IDLE_TURNS);
    } else if (sim_below(&cluster->random, rank->slowness) == 0) {
        run_step(run, index);
    }
}

static uint64_t run_events(const run_t *run)
{
    return run->events + sim_network_events(run->cluster->network);
}

/* Exact: with no delay left anywhere, every rank has a turn, and nothing comes of it. */
static bool run_is_deadlocked(run_t *run)
{
    uint64_t events = run_events(run);

    sim_network_hurry(run->cluster->network, true);
    for (int i = 0; i < run->cluster->plan.ranks && run_events(run) == events; i++) {
        run_step(run, i);
    }
    sim_network_hurry(run->cluster->network, false);
    return run_events(run) == events;
}

sim_verdict_t sim_cluster_run(sim_cluster_t *cluster, sim_call_t *calls, size_t count)
{
    size_t ranks = cluster->plan.ranks;
    run_t run = {.cluster = cluster, .calls = calls, .count = count, .unfinished = count * ranks};

    for (size_t i = 0; i < run.unfinished; i++) {
        calls[i].status = WN_IN_PROGRESS;
    }
    for (size_t i = 0; i < ranks; i++) {
        cluster->rank[i].returned = 0;
        cluster->rank[i].slowness = 1;
    }
    for (size_t idle = 0; run.unfinished > 0;) {
        uint64_t events = run_events(&run);

        run_turn(&run);
        idle = run_events(&run) == events ? idle + 1 : 0;
        if (idle == IDLE_TURNS * ranks) {
            if (run_is_deadlocked(&run)) {
                return SIM_DEADLOCKED;
            }
            idle = 0;
        }
    }
    return run.has_failed ? SIM_FAILED : SIM_FINISHED;
}
