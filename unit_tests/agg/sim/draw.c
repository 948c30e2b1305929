#include "unit_tests/agg/sim/draw.h"

enum { RANKS_MAX = 40, UPPER_LEVELS_MAX = 3 };

#define DRAW_FROM(random, array) ((array)[sim_below(random, WN_COUNT_OF(array))])

/* Up to @most, with every power of two about as likely. */
static size_t draw_scaled(uint64_t *random, size_t most)
{
    unsigned bits = 64 - __builtin_clzll(most | 1);

    return sim_below(random, (most >> sim_below(random, bits)) + 1);
}

static int draw_ranks(uint64_t *random)
{
    static const int usual[] = {2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8};

    if (sim_one_in(random, 8)) {
        return 1 + (int)sim_below(random, sim_one_in(random, 8) ? RANKS_MAX : 16);
    }
    return DRAW_FROM(random, usual);
}

/* Puts @items in up to @most groups, which are numbered in the order of their first members. */
static void draw_groups(uint64_t *random, int *group_of, int items, int most)
{
    int number_of[RANKS_MAX] = {0};

    for (int i = 0, groups = 0; i < items; i++) {
        int *number = &number_of[sim_below(random, most)];

        *number = *number > 0 ? *number : ++groups;
        group_of[i] = *number - 1;
    }
}

static int *draw_hosts(uint64_t *random, int ranks)
{
    int *host_of =
        sim_hosts(sim_one_in(random, 4) ? SIM_FLAT : sim_below(random, SIM_LAYOUT_COUNT), ranks);

    if (sim_one_in(random, 4)) {
        draw_groups(random, host_of, ranks, 1 + (int)sim_below(random, ranks));
    }
    return host_of;
}

/* Racks of any sizes, as a plan's file may have them. */
static void draw_tree(uint64_t *random, wn_plan_t *plan, const int *host_of, int radix)
{
    int group_of[RANKS_MAX];

    sim_must(wn_plan_group_hosts(plan, host_of, radix));
    for (int items = plan->hosts, left = UPPER_LEVELS_MAX; items > 1; left--) {
        draw_groups(random, group_of, items, left > 1 ? 1 + (int)sim_below(random, items - 1) : 1);
        sim_must(wn_plan_add_level(plan, group_of));
        items = plan->level[plan->levels - 1].groups;
    }
    sim_must(wn_plan_add_class(plan, SIZE_MAX, WN_WIRE_CHUNK_MAX, NULL));
}

wn_plan_t draw_plan(uint64_t *random)
{
    static const int radixes[] = {2, 3, 5, WN_PLAN_RADIX, WN_PLAN_RADIX, WN_PLAN_RADIX_MAX};
    int ranks = draw_ranks(random);
    int radix = DRAW_FROM(random, radixes);
    int *host_of = draw_hosts(random, ranks);
    wn_plan_t plan;

    if (ranks > 2 && sim_one_in(random, 3)) {
        wn_plan_begin(&plan, ranks, 0);
        draw_tree(random, &plan, host_of, radix);
    } else {
        sim_must(wn_plan_init(&plan, ranks, host_of, radix));
    }
    if (!sim_one_in(random, 3)) {
        testbed_plan_classes_random(&plan, random);
    }
    plan.may_use_aggregators = ranks > 1 && sim_one_in(random, 2);
    free(host_of);
    return plan;
}

static void draw_delays(uint64_t *random, sim_network_t *network)
{
    unsigned usual = 1 + draw_scaled(random, 7);

    sim_network_set_delays(network, usual, usual + draw_scaled(random, 63));
}

void draw_timing(uint64_t *random, sim_cluster_t *cluster)
{
    draw_delays(random, cluster->network);
    if (cluster->agg != NULL) {
        draw_delays(random, cluster->agg->network);
        cluster->agg->is_shared = sim_one_in(random, 4);
    }
    cluster->stall_max = draw_scaled(random, 127);
    cluster->slowness = 1 + draw_scaled(random, 7);
}

/* Up to @bytes over all ranks. */
static size_t draw_share(uint64_t *random, const wn_plan_t *plan, size_t bytes)
{
    return sim_below(random, bytes / plan->ranks);
}

/* Once or twice round the chunk ring's ring. Only short chunks, on few ranks, are affordable. */
static bool draw_long_call(uint64_t *random, const wn_plan_t *plan, testbed_call_t *call)
{
    static const testbed_data_t kinds[] = {TESTBED_BLOCKS, TESTBED_DISJOINT, TESTBED_SHARED,
                                           TESTBED_ONE_HEAVY};
    size_t chunk = plan->classes[plan->class_count - 1].chunk_max;

    if (plan->ranks > 5 || chunk > 2 * (size_t)WN_WIRE_CHUNK_MIN || !sim_one_in(random, 500)) {
        return false;
    }

    size_t laps = plan->ranks <= 3 ? 2 : 1;
    call->type = wn_type_is_half(call->type) ? WN_TYPE_FLOAT64 : call->type;
    call->count =
        (laps * WN_RING_SLOTS * chunk + sim_below(random, WN_MIB)) / wn_type_size(call->type);
    call->data = DRAW_FROM(random, kinds);
    call->rarity = 0;
    call->dense_tail = sim_one_in(random, 2) ? sim_below(random, call->count / 16) : 0;
    return true;
}

static size_t draw_count(uint64_t *random, const wn_plan_t *plan, wn_type_t type)
{
    /* The time goes by the element, and for half types mostly to the oracle. */
    size_t size = wn_type_size(type);
    size_t cost = wn_type_is_half(type) ? 16 : WN_MAX(size, 4);
    unsigned chance = sim_below(random, 1000);

    if (chance < 30) {
        return 0;
    }
    if (chance < 100) { /* at the edge of a chunk */
        return (1 + sim_below(random, 3)) * (size_t)WN_WIRE_CHUNK_MIN / size - 1 +
               sim_below(random, 3);
    }
    if (chance < 104) { /* enough to run out of credits */
        return draw_share(random, plan, 6 * WN_MIB) / cost;
    }
    return chance < 250 ? draw_share(random, plan, 256 * WN_KIB) / cost
                        : 1 + draw_scaled(random, 4 * WN_KIB / cost);
}

static testbed_habits_t draw_habits(uint64_t *random)
{
    testbed_habits_t habits = {.lossless = sim_below(random, WN_LOSSLESS_ALWAYS + 1)};

    habits.hint_block = sim_one_in(random, 6) ? 1 + draw_scaled(random, 4095) : 0;
    habits.skew = sim_one_in(random, 2) ? sim_below(random, WN_LINE_BYTES) : 0;
    habits.flags = sim_one_in(random, 4) ? 1U << sim_below(random, 16) : 0;
    habits.defers = sim_one_in(random, 32);
    habits.is_in_order = sim_one_in(random, 8);
    return habits;
}

static void draw_dissent(uint64_t *random, const wn_plan_t *plan, testbed_call_t *call)
{
    call->dissent = TESTBED_OTHER_COUNT + sim_below(random, 4);
    call->dissenter = (int)sim_below(random, plan->ranks);
    call->other_count = sim_one_in(random, 2) ? draw_count(random, plan, call->type) : call->count;
    call->other_count += call->other_count == call->count;
}

testbed_call_t draw_call(uint64_t *random, const sim_cluster_t *cluster)
{
    const wn_plan_t *plan = &cluster->plan;
    testbed_call_t call = {.type = sim_below(random, WN_TYPE_COUNT)};

    if (!draw_long_call(random, plan, &call)) {
        call.count = draw_count(random, plan, call.type);
        call.data = sim_one_in(random, 6) ? TESTBED_DENSE : sim_below(random, TESTBED_DATA_COUNT);
        call.rarity = 1 + draw_scaled(random, 511);
        call.dense_tail = sim_one_in(random, 6) ? sim_below(random, call.count + 1) : 0;
    }
    call.seed = sim_bits(random);
    call.place = sim_below(random, TESTBED_PLACE_COUNT);
    if (cluster->agg != NULL && !sim_one_in(random, 8)) {
        call.agg = WN_AGG_SHARE_SPARSE + sim_below(random, 2);
    }
    if (sim_one_in(random, 3)) {
        call.collective = sim_one_in(random, 2) ? WN_REDUCE : WN_REDUCE_SCATTER;
        call.root = (int)sim_below(random, plan->ranks);
        call.has_uneven_blocks = sim_one_in(random, 2);
    }
    call.habits[0] = draw_habits(random);
    call.habits[1] = draw_habits(random);
    if (plan->ranks > 1 && sim_one_in(random, 10)) {
        draw_dissent(random, plan, &call);
    }
    return call;
}

void draw_work_for_agg(uint64_t *random, testbed_call_t *call)
{
    size_t count = (16 * WN_KIB + sim_below(random, 48 * WN_KIB)) / sizeof(double);

    if (call->dissent == TESTBED_AGREE && call->count < count) {
        call->type = sim_one_in(random, 2) ? WN_TYPE_FLOAT64 : WN_TYPE_INT64;
        call->collective = WN_ALLREDUCE;
        call->count = count;
        call->dense_tail = count;
        call->agg = WN_AGG_SHARE_SPARSE + sim_below(random, 2);
    }
}

static fault_kind_t draw_kind(uint64_t *random, const sim_cluster_t *cluster)
{
    if (cluster->agg != NULL && !sim_one_in(random, 3)) {
        return FAULT_AGG_DIES + sim_below(random, FAULT_KIND_COUNT - FAULT_AGG_DIES);
    }
    return FAULT_PACKET + sim_below(random, FAULT_AGG_DIES - FAULT_PACKET);
}

fault_t draw_fault(uint64_t *random, const sim_cluster_t *cluster, size_t bytes, bool may_fail)
{
    size_t chances = 16 + bytes / (16 * WN_KIB);
    fault_t fault = {.victim = sim_below(random, cluster->plan.ranks + cluster->plan.aggregators)};

    /* A long run is rare, and so fails more often. */
    if (may_fail && sim_one_in(random, bytes > 256 * WN_KIB ? 2 : 4)) {
        fault.kind = draw_kind(random, cluster);

        /* On the aggregators' network, these have far fewer chances than the others. */
        bool is_rare = fault.kind == FAULT_AGG_PACKET || fault.kind == FAULT_AGG_SEND;
        fault.delay = sim_below(random, chances << sim_below(random, is_rare ? 2 : 6)) / 4;
    }
    if (sim_one_in(random, 8)) {
        fault.sleeper = (int)sim_below(random, cluster->plan.ranks);
        fault.sleeps_in = 1 + draw_scaled(random, 8 * chances);
        fault.nap_rounds = draw_scaled(random, 2 * SIM_TIMEOUT / SIM_TICK);
    }
    /* Pings carry credits, so most runs go without, and cannot hide a deadlock that way. */
    fault.ping_odds = sim_one_in(random, 8) ? 16 * cluster->plan.ranks : 0;
    return fault;
}
