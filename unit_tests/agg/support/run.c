/* Steps a cluster through some calls, and tells a deadlock from a delay. */
#include "unit_tests/agg/support/cluster.h"
#include "unit_tests/agg/support/support.h"

/* Turns of each rank in which nothing happens, beyond the longest stall, before we look for a
 * deadlock. */
enum { IDLE_TURNS = 16 };

typedef struct {
    sim_cluster_t *cluster;
    sim_call_t *calls;
    size_t count;
    size_t unfinished; /* parts of calls */
    uint64_t events;   /* of the teams */
    bool has_failed;
} run_t;

static bool run_may_start(const run_t *run, const sim_rank_t *rank)
{
    for (int i = 0; rank->waits_for_all && i < run->cluster->plan.ranks; i++) {
        if (run->cluster->rank[i].returned < rank->returned) {
            return false;
        }
    }
    return rank->returned < run->count;
}

static sim_call_t *run_part(const run_t *run, int index, size_t call)
{
    return &run->calls[call * run->cluster->plan.ranks + index];
}

static void run_post(run_t *run, int index)
{
    sim_cluster_t *cluster = run->cluster;
    sim_rank_t *rank = &cluster->rank[index];

    rank->is_calling = true;
    rank->slowness = sim_one_in(&cluster->random, 4) ? cluster->slowness : 1;
    do {
        wn_coll_t *coll = &rank->colls[rank->posted % SIM_POSTED_MAX];

        wn_coll_init(&rank->team, &run_part(run, index, rank->posted++)->args, coll);
        wn_coll_post(coll);
    } while (rank->posted < WN_MIN(run->count, rank->returned + SIM_POSTED_MAX) &&
             sim_one_in(&cluster->random, 4));
    run->events++;
}

/* Gives the test its say in what a team would choose for itself. */
static void rank_prepare(sim_rank_t *rank, const sim_call_t *part)
{
    rank->team.client.share = part->share;
    if (part->agg_window > 0) {
        wn_peers_limit_aggregators(&rank->team.proto.peers, part->agg_window);
    }
}

/* The redo phase starts with an exchange, so the target is still as the loss left it. */
static void part_note_loss(sim_call_t *part, const wn_coll_t *coll)
{
    size_t size = wn_call_bytes(&part->args.call);

    if (coll->outcome.lost_aggregator && part->target_at_loss == NULL) {
        part->target_at_loss = memcpy(sim_zeros(size, 1), part->args.call.target, size);
        part->finished_at_loss = coll->outcome.finished;
    }
}

static void run_return(run_t *run, sim_rank_t *rank, sim_call_t *part, wn_coll_t *coll)
{
    sim_cluster_t *cluster = run->cluster;

    part->status = coll->status;
    part->outcome = coll->outcome;
    wn_coll_finalize(coll);
    rank->is_calling = ++rank->returned < rank->posted;
    rank->waits_for_all = sim_one_in(&cluster->random, 2);
    run->has_failed |= part->status != WN_OK && part->status != WN_ERR_MISMATCH;
    run->unfinished--;
    if (cluster->agg != NULL) {
        cluster->agg->waited = 0;
    }
}

static void cluster_note_step(sim_cluster_t *cluster, int index, size_t call)
{
    if (cluster->hook != NULL) {
        cluster->hook->after_step(cluster->hook, index, call);
    }
}

static void cluster_step_daemon(sim_cluster_t *cluster, size_t daemon, bool must_try)
{
    sim_agg_step(cluster->agg, daemon, must_try);
    cluster_note_step(cluster, cluster->plan.ranks + (int)daemon, 0);
}

static void run_step(run_t *run, int index)
{
    sim_cluster_t *cluster = run->cluster;
    sim_rank_t *rank = &cluster->rank[index];
    size_t call = rank->returned;

    if (rank->is_asleep || (!rank->is_calling && !run_may_start(run, rank))) {
        return;
    }
    if (!rank->is_calling) {
        run_post(run, index);
    }

    sim_call_t *part = run_part(run, index, call);
    wn_coll_t *coll = &rank->colls[call % SIM_POSTED_MAX];
    if (coll->phase == NULL) {
        rank_prepare(rank, part);
    }
    rank->now = cluster->agg != NULL ? cluster->agg->now : rank->now;
    run->events += wn_team_progress(&rank->team) != WN_ACTIVITY_NONE;
    part_note_loss(part, coll);
    if (coll->status != WN_IN_PROGRESS) {
        run_return(run, rank, part, coll);
    }
    cluster_note_step(cluster, index, call);
}

static void run_turn(run_t *run)
{
    sim_cluster_t *cluster = run->cluster;
    int index = (int)sim_below(&cluster->random, cluster->plan.ranks);
    sim_rank_t *rank = &cluster->rank[index];

    if (cluster->agg != NULL && sim_below(&cluster->random, 2) == 0) {
        cluster_step_daemon(cluster, sim_below(&cluster->random, cluster->agg->count), false);
    }
    if (rank->stall > 0) {
        rank->stall--;
    } else if (sim_below(&cluster->random, 256) == 0) {
        rank->stall = sim_below(&cluster->random, cluster->stall_max);
    } else if (sim_below(&cluster->random, rank->slowness) == 0) {
        run_step(run, index);
    }
}

static uint64_t run_events(const run_t *run)
{
    const sim_agg_t *agg = run->cluster->agg;

    return run->events + sim_network_events(run->cluster->network) +
           (agg != NULL ? agg->events + sim_network_events(agg->network) : 0);
}

static void cluster_hurry(sim_cluster_t *cluster, bool hurry)
{
    sim_network_hurry(cluster->network, hurry);
    if (cluster->agg != NULL) {
        sim_network_hurry(cluster->agg->network, hurry);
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
    for (size_t i = 0; cluster->agg != NULL && i < cluster->agg->count; i++) {
        cluster_step_daemon(cluster, i, true);
    }
    cluster_hurry(cluster, false);
    return run_events(run) == events;
}

/* Time passes only for a reason, because pings carry credits, and so could hide a deadlock. */
static bool run_is_deadlocked(run_t *run)
{
    sim_hook_t *hook = run->cluster->hook;
    sim_agg_t *agg = run->cluster->agg;

    return run_is_stuck(run) && !(hook != NULL && hook->unstick(hook)) &&
           !(agg != NULL && sim_agg_pass_time(agg));
}

sim_verdict_t sim_cluster_run(sim_cluster_t *cluster, sim_call_t *calls, size_t count)
{
    size_t ranks = cluster->plan.ranks;
    run_t run = {.cluster = cluster, .calls = calls, .count = count, .unfinished = count * ranks};

    for (size_t i = 0; i < run.unfinished; i++) {
        calls[i].status = WN_IN_PROGRESS;
    }
    for (size_t i = 0; i < ranks; i++) {
        cluster->rank[i].posted = 0;
        cluster->rank[i].returned = 0;
        cluster->rank[i].slowness = 1;
    }
    for (size_t idle = 0; run.unfinished > 0;) {
        uint64_t events = run_events(&run);

        run_turn(&run);
        idle = run_events(&run) == events ? idle + 1 : 0;
        if (idle == (IDLE_TURNS + cluster->stall_max) * ranks) {
            if (run_is_deadlocked(&run)) {
                return SIM_DEADLOCKED;
            }
            idle = 0;
        }
    }
    return run.has_failed ? SIM_FAILED : SIM_FINISHED;
}
