#include "unit_tests/agg/sim/scenario.h"

#include "unit_tests/agg/sim/draw.h"
#include "unit_tests/agg/sim/replay.h"
#include "unit_tests/agg/sim/world.h"
#include "unit_tests/agg/support/verify.h"

#include <inttypes.h>

enum { RUNS_MAX = 32, CALLS_MAX = 8 };

typedef struct {
    uint64_t seed;
    uint64_t random;
    coverage_t *coverage;
    testbed_t testbed;
    bool may_fail;
    size_t agg_windows[2]; /* a setting, so the same in all calls; these go with the habits */
    uint64_t eccentrics;
    bool needs_agg;
    bool is_doomed; /* some team has had a lasting error */

    /* Of the present run. */
    testbed_call_t calls[CALLS_MAX];
    size_t count;
    fault_t fault;
} scenario_t;

/* Neighbouring states of the generator give like numbers at first. */
static uint64_t seed_scramble(uint64_t seed)
{
    for (int i = 0; i < 3; i++) {
        seed = sim_bits(&seed);
    }
    return seed;
}

static void scenario_open(scenario_t *scenario)
{
    uint64_t *random = &scenario->random;
    wn_plan_t plan = draw_plan(random);

    testbed_open(&scenario->testbed,
                 (testbed_shape_t){.ranks = plan.ranks, .seed = sim_bits(random)}, &plan);
    sim_network_tamper(scenario->testbed.cluster.network, coverage_see_message, scenario->coverage);
    scenario->may_fail = !sim_one_in(random, 8);
    scenario->needs_agg = plan.may_use_aggregators && !sim_one_in(random, 8);
    scenario->eccentrics = sim_bits(random);
    for (size_t i = 0; i < WN_COUNT_OF(scenario->agg_windows); i++) {
        scenario->agg_windows[i] = 8 * WN_KIB << sim_below(random, 8);
    }
    replay_print_plan(&plan);
}

/* The aggregators refuse a plan that is too lopsided, and the ranks then go without. */
static void scenario_attach(scenario_t *scenario)
{
    sim_cluster_t *cluster = &scenario->testbed.cluster;
    size_t most = sim_one_in(&scenario->random, 8) ? WN_AGGREGATORS_MAX : 3;

    sim_must(sim_cluster_attach(cluster, 1 + sim_below(&scenario->random, most)));
    if (cluster->agg->daemon->failure != WN_OK) {
        sim_cluster_detach(cluster);
    }
    scenario->needs_agg = false;
}

static void scenario_draw_run(scenario_t *scenario)
{
    sim_cluster_t *cluster = &scenario->testbed.cluster;
    size_t bytes = 0;

    draw_timing(&scenario->random, cluster);
    scenario->count = 1 + sim_below(&scenario->random, CALLS_MAX);
    for (testbed_call_t *call = scenario->calls; call < scenario->calls + scenario->count; call++) {
        *call = draw_call(&scenario->random, cluster);
        call->eccentrics = scenario->eccentrics;
        call->habits[0].agg_window = scenario->agg_windows[0];
        call->habits[1].agg_window = scenario->agg_windows[1];
        bytes += call->count * wn_type_size(call->type);
    }
    scenario->fault = draw_fault(&scenario->random, cluster, bytes, scenario->may_fail);
    if (scenario->fault.kind >= FAULT_AGG_DIES) {
        draw_work_for_agg(&scenario->random, scenario->calls);
    }
}

static bool status_lasts(wn_status_t status)
{
    return status == WN_ERR_NO_MEMORY || status == WN_ERR_NETWORK || status == WN_ERR_TIMEOUT;
}

typedef struct {
    bool is_upset; /* it has not ended as it would have without the fault */
    bool is_lost;
    bool has_success;
    bool has_lasting_error;
} summary_t;

static summary_t scenario_summarise(const scenario_t *scenario, size_t call)
{
    const testbed_t *testbed = &scenario->testbed;
    summary_t summary = {0};

    for (int rank = 0; rank < testbed->shape.ranks; rank++) {
        const sim_call_t *part = &testbed->parts[call * testbed->shape.ranks + rank];

        summary.is_upset |=
            part->status != testbed_expected_status(&scenario->calls[call], rank) ||
            (part->status == WN_ERR_PEER && part->outcome.abort.ballot.value != WN_ERR_DEVICE);
        summary.is_lost |= part->outcome.lost_aggregator;
        summary.has_success |= part->status == WN_OK;
        summary.has_lasting_error |= status_lasts(part->status);
    }
    summary.is_upset |= summary.is_lost || summary.has_lasting_error;
    return summary;
}

/* The call that the fault is charged to: the first that it upset, or else the one that it met. */
static size_t scenario_find_stricken(const scenario_t *scenario)
{
    if (!scenario->fault.was_injected) {
        return SIZE_MAX;
    }
    for (size_t call = scenario->fault.call; call < scenario->count; call++) {
        if (scenario_summarise(scenario, call).is_upset) {
            return call;
        }
    }
    return scenario->fault.call;
}

static void scenario_verify_upset(scenario_t *scenario, size_t call, summary_t summary)
{
    const testbed_call_t *spec = &scenario->calls[call];
    const testbed_t *testbed = &scenario->testbed;

    testbed_require(testbed, !summary.has_lasting_error || scenario->fault.kind < FAULT_AGG_DIES,
                    "call %zu: an aggregator's trouble has done lasting harm", call);
    testbed_require(testbed, scenario->fault.kind != FAULT_DEVICE || call == scenario->fault.call,
                    "call %zu: an earlier call's failure on one GPU has harmed it", call);
    if (summary.has_lasting_error || spec->dissent != TESTBED_AGREE ||
        scenario->fault.kind == FAULT_DEVICE) {
        testbed_verify_safe(testbed, call, spec);
    } else {
        testbed_verify_lost(testbed, call, spec);
    }
    scenario->is_doomed = summary.has_lasting_error;
}

/* Gives the call's trouble, for the coverage table. */
static unsigned scenario_verify(scenario_t *scenario, size_t call, size_t stricken)
{
    const testbed_call_t *spec = &scenario->calls[call];
    summary_t summary = scenario_summarise(scenario, call);

    if (scenario->is_doomed) {
        testbed_require(&scenario->testbed, !summary.has_success && summary.has_lasting_error,
                        "call %zu: a lasting error has been forgotten", call);
        testbed_verify_safe(&scenario->testbed, call, spec);
        return COVERAGE_AFTERMATH;
    }
    /* A dissent can hide the loss of an aggregator, which then upsets a later call as well. */
    if (call >= stricken && summary.is_upset) {
        scenario_verify_upset(scenario, call, summary);
        return scenario->fault.kind;
    }
    testbed_verify_sound(&scenario->testbed, call, spec);
    return call == stricken ? scenario->fault.kind : coverage_trouble_of(spec);
}

static void scenario_run(scenario_t *scenario, unsigned run)
{
    testbed_t *testbed = &scenario->testbed;

    snprintf(testbed->name, sizeof testbed->name, "seed %" PRIu64 ", run %u", scenario->seed, run);
    if (scenario->needs_agg) {
        scenario_attach(scenario);
    }
    scenario_draw_run(scenario);
    replay_print_run(testbed, scenario->calls, scenario->count, &scenario->fault);

    sim_verdict_t verdict =
        fault_attempt(&scenario->fault, testbed, scenario->calls, scenario->count);
    replay_print_results(testbed, &scenario->fault);
    testbed_require(testbed, verdict != SIM_DEADLOCKED, "deadlock");

    size_t stricken = scenario_find_stricken(scenario);
    for (size_t call = 0; call < scenario->count; call++) {
        coverage_enter(scenario->coverage, testbed, call,
                       scenario_verify(scenario, call, stricken));
    }
    scenario->coverage->by_way[COVERAGE_NO_CREDIT] += world_has_lacked_credit();
    scenario->coverage->by_way[COVERAGE_SLEEPS] += scenario->fault.has_slept;
    if (testbed->cluster.agg != NULL &&
        (scenario->fault.was_injected || sim_one_in(&scenario->random, 32))) {
        sim_cluster_detach(&testbed->cluster);
        scenario->needs_agg = !sim_one_in(&scenario->random, 8);
    }
}

void scenario_play(uint64_t seed, coverage_t *coverage, bool is_told)
{
    scenario_t scenario = {.seed = seed, .random = seed_scramble(seed), .coverage = coverage};

    world_begin(is_told);
    scenario_open(&scenario);

    unsigned runs = 1 + sim_below(&scenario.random, RUNS_MAX);
    for (unsigned run = 0; run < runs && !scenario.is_doomed; run++) {
        scenario_run(&scenario, run);
    }
    testbed_close(&scenario.testbed);
    coverage->scenarios++;
}
