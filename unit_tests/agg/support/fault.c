#include "unit_tests/agg/support/fault.h"

#include "unit_tests/agg/support/heap.h"

enum { NAMED_MAX = 64 };

/* Random pings must end, or a run that is stuck would never fall idle, and so never be found. */
enum { PINGS_MAX = 1024 };

static int victim_rank(const fault_t *fault)
{
    return (int)(fault->victim % fault->testbed->shape.ranks);
}

/* The host's memory operations, with a progress() that fails once. */
static struct {
    wn_mem_ops_t ops;
    const wn_mem_ops_t *real;
    uint64_t fails_in; /* calls from now, counting from 1; 0 for never */
    uint64_t failures;
} device;

static wn_status_t device_progress(wn_mem_t *mem, size_t base, bool is_idle)
{
    if (device.fails_in > 0 && --device.fails_in == 0) {
        device.failures++;
        return WN_ERR_DEVICE;
    }
    return device.real->progress(mem, base, is_idle);
}

/* Attaching gives a team a new workspace, so this is repeated after each step. */
static void device_install(sim_rank_t *rank, bool is_installed)
{
    wn_mem_t *mem = &rank->team.workspace.host_mem.super;

    device.real = mem->ops != &device.ops ? mem->ops : device.real;
    device.ops = *device.real;
    device.ops.progress = device_progress;
    mem->ops = is_installed ? &device.ops : device.real;
}

/* Rises when any fault but a timeout is injected. */
static uint64_t fault_failures(const fault_t *fault)
{
    const sim_cluster_t *cluster = &fault->testbed->cluster;
    const sim_agg_t *agg = cluster->agg;

    return sim_heap.failures + device.failures + sim_network_refusals(cluster->network) +
           (agg != NULL ? sim_network_refusals(agg->network) + agg->daemon[agg->victim].is_gone
                        : 0);
}

static void fault_set_on_agg(const fault_t *fault, sim_agg_t *agg, bool is_armed)
{
    int daemon = (int)(fault->victim % agg->count);
    int anyone = (int)(fault->victim % (agg->ranks + agg->count));

    if (fault->kind == FAULT_AGG_PACKET) {
        sim_network_refuse(agg->network, agg->ranks + daemon, SIM_ALLOCATE, fault->delay, is_armed);
    } else if (fault->kind == FAULT_AGG_SEND) {
        sim_network_refuse(agg->network, anyone, SIM_SEND, fault->delay, is_armed);
    } else if (is_armed) {
        agg->fate = fault->kind == FAULT_AGG_DIES ? SIM_DIES : SIM_FALLS_SILENT;
        agg->victim = daemon;
        agg->fatal_event = sim_network_events(agg->network) + fault->delay;
    } else {
        agg->fate = SIM_LIVES;
    }
}

static void fault_set(const fault_t *fault, bool is_armed)
{
    sim_cluster_t *cluster = &fault->testbed->cluster;
    int rank = victim_rank(fault);

    switch (fault->kind) {
    case FAULT_NONE:
    case FAULT_TIMEOUT:
        break;
    case FAULT_DEVICE:
        device.fails_in = is_armed ? fault->delay + 1 : 0;
        device_install(&cluster->rank[rank], is_armed);
        break;
    case FAULT_PACKET:
    case FAULT_PACKETS:
        sim_network_refuse(cluster->network, rank, SIM_ALLOCATE, fault->delay,
                           is_armed && fault->kind == FAULT_PACKETS ? SIM_NEVER : is_armed);
        break;
    case FAULT_MALLOC:
        sim_heap.spares_calloc = is_armed;
        sim_heap.fails_in = is_armed ? (long)fault->delay + 1 : 0;
        break;
    case FAULT_SEND:
        sim_network_refuse(cluster->network, rank, SIM_SEND, fault->delay, is_armed);
        break;
    case FAULT_CUT:
        sim_network_break(cluster->network, rank, is_armed ? fault->delay : SIM_NEVER);
        break;
    default:
        fault_set_on_agg(fault, cluster->agg, is_armed);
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

static void fault_touch_rank(fault_t *fault, int index, size_t call)
{
    sim_cluster_t *cluster = &fault->testbed->cluster;
    sim_rank_t *rank = &cluster->rank[index];

    if (fault->kind == FAULT_TIMEOUT && !fault->was_injected && index == victim_rank(fault) &&
        rank->is_calling && fault->delay-- == 0) {
        wn_team_time_out(&rank->team);
        fault->was_injected = true;
        fault->call = call;
    }
    if (fault->kind == FAULT_DEVICE && index == victim_rank(fault)) {
        device_install(rank, true);
    }
    if (fault->ping_odds > 0 && fault->pings < PINGS_MAX && rank->is_calling &&
        sim_one_in(&cluster->random, fault->ping_odds)) {
        fault->pings++;
        wn_team_ping(&rank->team);
    }
    if (index == fault->sleeper && fault->sleeps_in > 0 && --fault->sleeps_in == 0) {
        rank->is_asleep = true;
    }
}

static void fault_note_injection(fault_t *fault, size_t call)
{
    if (!fault->was_injected && fault_failures(fault) != fault->failures_before) {
        fault->was_injected = true;
        fault->call = call;
    }
}

static void fault_after_step(sim_hook_t *hook, int index, size_t call)
{
    fault_t *fault = (fault_t *)hook;
    const sim_cluster_t *cluster = &fault->testbed->cluster;

    if (index < cluster->plan.ranks) {
        fault_touch_rank(fault, index, call);
        fault_note_injection(fault, call);
    } else if (fault->kind != FAULT_NONE) {
        fault_note_injection(fault, first_open_call(cluster));
    }
}

static void fault_ask(fault_t *fault)
{
    const sim_cluster_t *cluster = &fault->testbed->cluster;

    for (sim_rank_t *rank = cluster->rank; rank < cluster->rank + cluster->plan.ranks; rank++) {
        if (rank_is_waiting(rank)) {
            wn_team_ping(&rank->team);
            fault_note_injection(fault, rank->returned);
        }
    }
    fault->has_asked = true;
}

/* A stall warning must not name a rank that is itself only waiting. */
static void fault_check_answers(const fault_t *fault, int index)
{
    const sim_rank_t *ranks = fault->testbed->cluster.rank;
    int named[NAMED_MAX];
    size_t count = wn_keepalive_list_silent(&ranks[index].team.proto.peers, named, NAMED_MAX);

    for (size_t i = 0; i < WN_MIN(count, NAMED_MAX); i++) {
        testbed_require(fault->testbed, !rank_is_waiting(&ranks[named[i]]),
                        "rank %d blames rank %d for a stall", index, named[i]);
    }
}

static void fault_nap(fault_t *fault)
{
    sim_cluster_t *cluster = &fault->testbed->cluster;

    if (fault->nap_rounds > 0 && cluster->agg != NULL) {
        fault->nap_rounds--;
        cluster->agg->now += SIM_TICK;
    } else if (!fault->has_asked) {
        fault_ask(fault);
    } else {
        for (int index = 0; index < cluster->plan.ranks; index++) {
            if (!fault->was_injected && rank_is_waiting(&cluster->rank[index])) {
                fault_check_answers(fault, index);
            }
        }
        cluster->rank[fault->sleeper].is_asleep = false;
        fault->has_slept = true;
    }
}

/* Neither a rank that is cut off nor one that times out can be sure of telling the others. */
static bool fault_time_out_another(const fault_t *fault)
{
    sim_cluster_t *cluster = &fault->testbed->cluster;
    int first = (int)sim_below(&cluster->random, cluster->plan.ranks);

    if (!fault->was_injected || (fault->kind != FAULT_CUT && fault->kind != FAULT_TIMEOUT)) {
        return false;
    }
    for (int i = 0; i < cluster->plan.ranks; i++) {
        sim_rank_t *rank = &cluster->rank[(first + i) % cluster->plan.ranks];

        if (rank->is_calling) {
            wn_team_time_out(&rank->team);
            return true;
        }
    }
    return false;
}

static bool fault_unstick(sim_hook_t *hook)
{
    fault_t *fault = (fault_t *)hook;

    if (!fault->testbed->cluster.rank[fault->sleeper].is_asleep) {
        return fault_time_out_another(fault);
    }
    fault_nap(fault);
    return true;
}

sim_verdict_t fault_attempt(fault_t *fault, testbed_t *testbed, const testbed_call_t *calls,
                            size_t count)
{
    fault->hook = (sim_hook_t){fault_after_step, fault_unstick};
    fault->testbed = testbed;
    fault_set(fault, true);
    fault->failures_before = fault_failures(fault);
    testbed->cluster.hook = &fault->hook;

    sim_verdict_t verdict = testbed_attempt(testbed, calls, count);
    testbed->cluster.hook = NULL;
    testbed->cluster.rank[fault->sleeper].is_asleep = false;
    fault_set(fault, false);
    return verdict;
}
