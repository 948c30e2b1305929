#include "unit_tests/agg/cluster.h"

#include "unit_tests/agg/support.h"

/* Turns of each rank in which nothing happens, before we look for a deadlock. */
enum { IDLE_TURNS = 256 };

enum { FLAG_LOST = 1 };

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
                               .random = ~seed};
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
                                      sim_network_channel(cluster->aid->network, index));
    }
    schedule_free(status == WN_OK ? rank->aided : schedule);
    rank->aided = status == WN_OK ? schedule : rank->aided;
    return status;
}

wn_status_t sim_cluster_attach(sim_cluster_t *cluster, size_t count)
{
    wn_status_t status = WN_OK;

    sim_cluster_detach(cluster);
    cluster->plan.aggregators = count;
    cluster->aid = sim_aid_create(&cluster->plan, wn_engine_sequence(cluster->rank->engine),
                                  sim_below(&cluster->random, UINT32_MAX));
    for (int i = 0; i < cluster->plan.ranks && status == WN_OK; i++) {
        status = rank_reschedule(cluster, i);
    }
    return status;
}

void sim_cluster_detach(sim_cluster_t *cluster)
{
    cluster->leaked += sim_aid_destroy(cluster->aid);
    cluster->aid = NULL;
}

uint64_t sim_cluster_bytes(const sim_cluster_t *cluster, int rank)
{
    return sim_network_traffic(cluster->network, rank)->bytes +
           (cluster->aid != NULL ? sim_network_traffic(cluster->aid->network, rank)->bytes : 0);
}

unsigned sim_cluster_cleanup(sim_cluster_t *cluster)
{
    for (int i = 0; i < cluster->plan.ranks; i++) {
        wn_engine_destroy(cluster->rank[i].engine);
        wn_schedule_cleanup(&cluster->rank[i].schedule);
        schedule_free(cluster->rank[i].aided);
    }
    sim_cluster_detach(cluster);
    free(cluster->rank);
    wn_plan_cleanup(&cluster->plan);
    return cluster->leaked + sim_network_destroy(cluster->network);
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

/* Starts the vote on a call that has ended, or leaves the gap for it. */
static bool rank_start_vote(sim_rank_t *rank, const sim_call_t *part)
{
    bool is_lost = part->status == WN_ERR_AGGREGATOR ||
                   (part->status == WN_ERR_PEER && part->outcome.cause == WN_ERR_AGGREGATOR);
    wn_call_t vote = {.type = part->call.type,
                      .count = part->call.count,
                      .source = part->call.source,
                      .target = part->call.target,
                      .defers = true,
                      .flags = is_lost ? FLAG_LOST : 0,
                      .failure = is_lost ? WN_OK : part->status};

    if (part->status == WN_OK && !part->outcome.was_aided) {
        wn_engine_skip(rank->engine);
        return false;
    }
    wn_engine_start(rank->engine, &vote);
    return true;
}

/* Notes the end of a call or of its vote. False if the vote is still to come. */
static bool rank_conclude(sim_rank_t *rank, sim_call_t *part, wn_status_t status, bool confirms)
{
    wn_outcome_t outcome = wn_engine_outcome(rank->engine);

    if (rank->is_voting) {
        part->outcome.bytes_sent += outcome.bytes_sent;
        part->is_lost = status == WN_OK && (outcome.flags & FLAG_LOST);
        part->status = part->status == WN_OK ? status : part->status;
        rank->is_voting = false;
    } else {
        part->status = status;
        part->outcome = outcome;
        rank->is_voting = confirms && rank_start_vote(rank, part);
    }
    return !rank->is_voting;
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

    wn_status_t status = wn_engine_progress(rank->engine, &activity);
    run->events += activity != WN_ACTIVITY_NONE || status != WN_IN_PROGRESS;
    if (status == WN_IN_PROGRESS && activity == WN_ACTIVITY_NONE && cluster->aid != NULL) {
        wn_engine_tick(rank->engine, cluster->aid->now);
    }
    if (status != WN_IN_PROGRESS && rank_conclude(rank, part, status, cluster->plan.may_be_aided)) {
        rank->is_calling = false;
        rank->returned++;
        rank->waits_for_all = sim_below(&cluster->random, 2) == 0;
        run->has_failed |= part->status != WN_OK && part->status != WN_ERR_MISMATCH;
        run->unfinished--;
    }
}

static void run_turn(run_t *run)
{
    sim_cluster_t *cluster = run->cluster;
    int index = (int)sim_below(&cluster->random, cluster->plan.ranks);
    sim_rank_t *rank = &cluster->rank[index];

    if (cluster->aid != NULL && sim_below(&cluster->random, 2) == 0) {
        sim_aid_step(cluster->aid, sim_below(&cluster->random, cluster->aid->count), false);
    }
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
    const sim_aid_t *aid = run->cluster->aid;

    return run->events + sim_network_events(run->cluster->network) +
           (aid != NULL ? aid->events + sim_network_events(aid->network) : 0);
}

static void cluster_hurry(sim_cluster_t *cluster, bool hurry)
{
    sim_network_hurry(cluster->network, hurry);
    if (cluster->aid != NULL) {
        sim_network_hurry(cluster->aid->network, hurry);
    }
}

/* Exact: with no delay left anywhere, everyone has a turn, and nothing comes of it. */
static bool run_is_stuck(run_t *run)
{
    sim_cluster_t *cluster = run->cluster;
    uint64_t events = run_events(run);

    cluster_hurry(cluster, true);
    for (int i = 0; i < cluster->plan.ranks && run_events(run) == events; i++) {
        run_step(run, i);
    }
    for (size_t i = 0; cluster->aid != NULL && i < cluster->aid->count; i++) {
        sim_aid_step(cluster->aid, i, true);
    }
    cluster_hurry(cluster, false);
    return run_events(run) == events;
}

/* Time passes only for a reason, because pings carry credits, and so could hide a deadlock. */
static bool run_is_deadlocked(run_t *run)
{
    sim_aid_t *aid = run->cluster->aid;

    if (!run_is_stuck(run)) {
        return false;
    }
    if (aid == NULL || !sim_aid_needs_time(aid)) {
        return true;
    }
    aid->now += SIM_TICK;
    return false;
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
