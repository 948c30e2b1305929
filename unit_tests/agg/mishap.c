#include "unit_tests/agg/mishap.h"

#include "unit_tests/agg/heap.h"

enum { NAMED_MAX = 64 };

static int victim_rank(const mishap_t *mishap)
{
    return (int)(mishap->victim % mishap->trial->shape.ranks);
}

/* Rises when any mishap but a timeout strikes. */
static uint64_t mishap_failures(const mishap_t *mishap)
{
    const sim_cluster_t *cluster = &mishap->trial->cluster;
    const sim_aid_t *aid = cluster->aid;

    return sim_heap.failures + sim_network_refusals(cluster->network) +
           (aid != NULL ? sim_network_refusals(aid->network) + aid->seat[aid->victim].is_gone : 0);
}

static void mishap_set_on_aid(const mishap_t *mishap, sim_aid_t *aid, bool is_armed)
{
    int seat = (int)(mishap->victim % aid->count);
    int anyone = (int)(mishap->victim % (aid->ranks + aid->count));

    if (mishap->kind == MISHAP_AID_PACKET) {
        sim_network_refuse(aid->network, aid->ranks + seat, SIM_ALLOCATE, mishap->delay, is_armed);
    } else if (mishap->kind == MISHAP_AID_SEND) {
        sim_network_refuse(aid->network, anyone, SIM_SEND, mishap->delay, is_armed);
    } else if (is_armed) {
        aid->fate = mishap->kind == MISHAP_AID_DIES ? SIM_DIES : SIM_FALLS_SILENT;
        aid->victim = seat;
        aid->fatal_event = sim_network_events(aid->network) + mishap->delay;
    } else {
        aid->fate = SIM_LIVES;
    }
}

static void mishap_set(const mishap_t *mishap, bool is_armed)
{
    sim_cluster_t *cluster = &mishap->trial->cluster;
    int rank = victim_rank(mishap);

    switch (mishap->kind) {
    case MISHAP_NONE:
    case MISHAP_TIMEOUT:
        break;
    case MISHAP_PACKET:
    case MISHAP_PACKETS:
        sim_network_refuse(cluster->network, rank, SIM_ALLOCATE, mishap->delay,
                           is_armed && mishap->kind == MISHAP_PACKETS ? SIM_NEVER : is_armed);
        break;
    case MISHAP_MALLOC:
        sim_heap.spares_calloc = is_armed;
        sim_heap.fails_in = is_armed ? (long)mishap->delay + 1 : 0;
        break;
    case MISHAP_SEND:
        sim_network_refuse(cluster->network, rank, SIM_SEND, mishap->delay, is_armed);
        break;
    case MISHAP_CUT:
        sim_network_break(cluster->network, rank, is_armed ? mishap->delay : SIM_NEVER);
        break;
    default:
        mishap_set_on_aid(mishap, cluster->aid, is_armed);
    }
}

static size_t first_open_call(const sim_cluster_t *cluster)
{
    size_t call = SIZE_MAX;

    for (int rank = 0; rank < cluster->plan.ranks; rank++) {
        call = WN_MIN(call, cluster->rank[rank].returned);
    }
    return call;
}

static bool rank_is_waiting(const sim_rank_t *rank)
{
    return rank->is_calling && !rank->is_asleep;
}

static void mishap_touch_rank(mishap_t *mishap, int index, size_t call)
{
    sim_cluster_t *cluster = &mishap->trial->cluster;
    sim_rank_t *rank = &cluster->rank[index];

    if (mishap->kind == MISHAP_TIMEOUT && !mishap->has_struck && index == victim_rank(mishap) &&
        rank->is_calling && mishap->delay-- == 0) {
        wn_engine_time_out(rank->engine);
        mishap->has_struck = true;
        mishap->call = call;
    }
    if (mishap->ping_odds > 0 && rank->is_calling &&
        sim_one_in(&cluster->random, mishap->ping_odds)) {
        wn_engine_ping(rank->engine);
    }
    if (index == mishap->sleeper && mishap->sleeps_in > 0 && --mishap->sleeps_in == 0) {
        rank->is_asleep = true;
    }
}

static void mishap_note_strike(mishap_t *mishap, size_t call)
{
    if (!mishap->has_struck && mishap_failures(mishap) != mishap->failures_before) {
        mishap->has_struck = true;
        mishap->call = call;
    }
}

static void mishap_after_step(sim_meddler_t *meddler, int index, size_t call)
{
    mishap_t *mishap = (mishap_t *)meddler;
    const sim_cluster_t *cluster = &mishap->trial->cluster;

    if (index < cluster->plan.ranks) {
        mishap_touch_rank(mishap, index, call);
        mishap_note_strike(mishap, call);
    } else if (mishap->kind != MISHAP_NONE) {
        mishap_note_strike(mishap, first_open_call(cluster));
    }
}

static void mishap_ask(mishap_t *mishap)
{
    const sim_cluster_t *cluster = &mishap->trial->cluster;

    for (const sim_rank_t *rank = cluster->rank; rank < cluster->rank + cluster->plan.ranks;
         rank++) {
        if (rank_is_waiting(rank)) {
            wn_engine_ping(rank->engine);
            mishap_note_strike(mishap, rank->returned);
        }
    }
    mishap->has_asked = true;
}

/* A stall warning must not name a rank that is itself only waiting. */
static void mishap_check_answers(const mishap_t *mishap, int index)
{
    const sim_rank_t *ranks = mishap->trial->cluster.rank;
    int named[NAMED_MAX];
    size_t count = wn_engine_list_silent(ranks[index].engine, named, NAMED_MAX);

    for (size_t i = 0; i < WN_MIN(count, NAMED_MAX); i++) {
        trial_require(mishap->trial, !rank_is_waiting(&ranks[named[i]]),
                      "rank %d blames rank %d for a stall", index, named[i]);
    }
}

static void mishap_nap(mishap_t *mishap)
{
    sim_cluster_t *cluster = &mishap->trial->cluster;

    if (mishap->nap_rounds > 0 && cluster->aid != NULL) {
        mishap->nap_rounds--;
        cluster->aid->now += SIM_TICK;
    } else if (!mishap->has_asked) {
        mishap_ask(mishap);
    } else {
        for (int index = 0; index < cluster->plan.ranks; index++) {
            if (!mishap->has_struck && rank_is_waiting(&cluster->rank[index])) {
                mishap_check_answers(mishap, index);
            }
        }
        cluster->rank[mishap->sleeper].is_asleep = false;
        mishap->has_slept = true;
    }
}

/* Neither a rank that is cut off nor one that times out can be sure of telling the others. */
static bool mishap_time_out_another(const mishap_t *mishap)
{
    sim_cluster_t *cluster = &mishap->trial->cluster;
    int first = (int)sim_below(&cluster->random, cluster->plan.ranks);

    if (!mishap->has_struck || (mishap->kind != MISHAP_CUT && mishap->kind != MISHAP_TIMEOUT)) {
        return false;
    }
    for (int i = 0; i < cluster->plan.ranks; i++) {
        const sim_rank_t *rank = &cluster->rank[(first + i) % cluster->plan.ranks];

        if (rank->is_calling) {
            wn_engine_time_out(rank->engine);
            return true;
        }
    }
    return false;
}

static bool mishap_unstick(sim_meddler_t *meddler)
{
    mishap_t *mishap = (mishap_t *)meddler;

    if (!mishap->trial->cluster.rank[mishap->sleeper].is_asleep) {
        return mishap_time_out_another(mishap);
    }
    mishap_nap(mishap);
    return true;
}

sim_verdict_t mishap_attempt(mishap_t *mishap, trial_t *trial, const trial_call_t *calls,
                             size_t count)
{
    mishap->meddler = (sim_meddler_t){mishap_after_step, mishap_unstick};
    mishap->trial = trial;
    mishap_set(mishap, true);
    mishap->failures_before = mishap_failures(mishap);
    trial->cluster.meddler = &mishap->meddler;

    sim_verdict_t verdict = trial_attempt(trial, calls, count);
    trial->cluster.meddler = NULL;
    trial->cluster.rank[mishap->sleeper].is_asleep = false;
    mishap_set(mishap, false);
    return verdict;
}
