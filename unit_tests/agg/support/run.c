/* Steps a cluster through some calls, and tells a deadlock from a delay. */
#include "unit_tests/agg/support/cluster.h"
#include "unit_tests/agg/support/support.h"

/* Turns of each rank in which nothing happens, beyond the longest stall, before we look for a
 * deadlock. */
enum { IDLE_TURNS = 16 };

enum { FLAG_LOST = 1 };

typedef struct {
    sim_cluster_t *cluster;
    sim_call_t *calls;
    size_t count;
    size_t unfinished; /* parts of calls */
    uint64_t events;   /* of the engines */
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

/* Starts the vote on a call that has ended, or leaves the gap for it. */
static bool rank_start_vote(sim_rank_t *rank, const sim_call_t *part)
{
    bool is_lost = part->status == WN_ERR_AGGREGATOR ||
                   (part->status == WN_ERR_PEER && part->outcome.cause == WN_ERR_AGGREGATOR);
    wn_status_t failure = part->status == WN_ERR_MISMATCH ? WN_ERR_PEER : part->status;
    wn_call_t vote = {.type = part->call.type,
                      .count = part->call.count,
                      .source = part->call.source,
                      .target = part->call.target,
                      .defers = true,
                      .flags = is_lost ? FLAG_LOST : 0,
                      .failure = is_lost ? WN_OK : failure};

    if (part->status == WN_OK && !part->outcome.used_aggregators) {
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
        part->vote = status;
        rank->has_lost_agg |= part->is_lost;
        part->status = part->status == WN_OK ? status : part->status;
        rank->is_voting = false;
    } else {
        part->status = status;
        part->outcome = outcome;
        rank->is_voting = confirms && rank_start_vote(rank, part);
    }
    return !rank->is_voting;
}

static void rank_start(sim_cluster_t *cluster, sim_rank_t *rank, sim_call_t *part)
{
    rank->is_calling = true;
    rank->slowness = sim_one_in(&cluster->random, 4) ? cluster->slowness : 1;
    if (rank->has_lost_agg) {
        part->call.agg = WN_AGG_SHARE_NONE;
    }
    wn_engine_start(rank->engine, &part->call);
}

static void rank_return(sim_cluster_t *cluster, sim_rank_t *rank)
{
    rank->is_calling = false;
    rank->returned++;
    rank->waits_for_all = sim_one_in(&cluster->random, 2);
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

static void cluster_step_seat(sim_cluster_t *cluster, size_t seat, bool must_try)
{
    sim_agg_step(cluster->agg, seat, must_try);
    cluster_note_step(cluster, cluster->plan.ranks + (int)seat, 0);
}

static void run_step(run_t *run, int index)
{
    sim_cluster_t *cluster = run->cluster;
    sim_rank_t *rank = &cluster->rank[index];
    wn_activity_t activity;

    if (rank->is_asleep || (!rank->is_calling && !run_may_start(run, rank))) {
        return;
    }

    sim_call_t *part = &run->calls[rank->returned * cluster->plan.ranks + index];
    if (!rank->is_calling) {
        rank_start(cluster, rank, part);
        run->events++;
    }

    wn_status_t status = wn_engine_progress(rank->engine, &activity);
    run->events += activity != WN_ACTIVITY_NONE || status != WN_IN_PROGRESS;
    if (status == WN_IN_PROGRESS && activity == WN_ACTIVITY_NONE && cluster->agg != NULL) {
        wn_engine_tick(rank->engine, cluster->agg->now);
    }
    if (status != WN_IN_PROGRESS &&
        rank_conclude(rank, part, status, cluster->plan.may_use_aggregators)) {
        rank_return(cluster, rank);
        run->has_failed |= part->status != WN_OK && part->status != WN_ERR_MISMATCH;
        run->unfinished--;
    }
    cluster_note_step(cluster, index, (size_t)(part - run->calls) / cluster->plan.ranks);
}

static void run_turn(run_t *run)
{
    sim_cluster_t *cluster = run->cluster;
    int index = (int)sim_below(&cluster->random, cluster->plan.ranks);
    sim_rank_t *rank = &cluster->rank[index];

    if (cluster->agg != NULL && sim_below(&cluster->random, 2) == 0) {
        cluster_step_seat(cluster, sim_below(&cluster->random, cluster->agg->count), false);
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
        cluster_step_seat(cluster, i, true);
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
