#include "unit_tests/agg/sim/scenario.h"

#include "unit_tests/agg/judge.h"
#include "unit_tests/agg/sim/draw.h"
#include "unit_tests/agg/sim/story.h"
#include "unit_tests/agg/sim/world.h"

#include <inttypes.h>

enum { RUNS_MAX = 32, CALLS_MAX = 8 };

typedef struct {
    uint64_t seed;
    uint64_t random;
    ledger_t *ledger;
    trial_t trial;
    bool may_fail;
    size_t aid_windows[2]; /* a setting, so the same in all calls; these go with the habits */
    uint64_t eccentrics;
    bool needs_aid;
    bool is_doomed; /* some engine has had a lasting error */

    /* Of the present run. */
    trial_call_t calls[CALLS_MAX];
    size_t count;
    mishap_t mishap;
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

    trial_open(&scenario->trial, (trial_shape_t){.ranks = plan.ranks, .seed = sim_bits(random)},
               &plan);
    sim_network_tamper(scenario->trial.cluster.network, ledger_see_message, scenario->ledger);
    scenario->may_fail = !sim_one_in(random, 8);
    scenario->needs_aid = plan.may_be_aided && !sim_one_in(random, 8);
    scenario->eccentrics = sim_bits(random);
    for (size_t i = 0; i < WN_COUNT_OF(scenario->aid_windows); i++) {
        scenario->aid_windows[i] = 8 * WN_KIB << sim_below(random, 8);
    }
    story_tell_plan(&plan);
}

/* The aggregators refuse a plan that is too lopsided, and the ranks then go without. */
static void scenario_attach(scenario_t *scenario)
{
    sim_cluster_t *cluster = &scenario->trial.cluster;
    size_t most = sim_one_in(&scenario->random, 8) ? WN_AGGREGATORS_MAX : 3;

    sim_must(sim_cluster_attach(cluster, 1 + sim_below(&scenario->random, most)));
    if (cluster->aid->seat->failure != WN_OK) {
        sim_cluster_detach(cluster);
    }
    scenario->needs_aid = false;
}

static void scenario_draw_run(scenario_t *scenario)
{
    sim_cluster_t *cluster = &scenario->trial.cluster;
    size_t bytes = 0;

    draw_timing(&scenario->random, cluster);
    scenario->count = 1 + sim_below(&scenario->random, CALLS_MAX);
    for (trial_call_t *call = scenario->calls; call < scenario->calls + scenario->count; call++) {
        *call = draw_call(&scenario->random, cluster);
        call->eccentrics = scenario->eccentrics;
        call->habits[0].aid_window = scenario->aid_windows[0];
        call->habits[1].aid_window = scenario->aid_windows[1];
        bytes += call->count * wn_type_size(call->type);
    }
    scenario->mishap = draw_mishap(&scenario->random, cluster, bytes, scenario->may_fail);
    if (scenario->mishap.kind >= MISHAP_AID_DIES) {
        draw_work_for_aid(&scenario->random, scenario->calls);
    }
}

static bool status_lasts(wn_status_t status)
{
    return status == WN_ERR_NO_MEMORY || status == WN_ERR_NETWORK || status == WN_ERR_TIMEOUT;
}

typedef struct {
    bool is_upset; /* it has not ended as it would have without the mishap */
    bool is_lost;
    bool has_success;
    bool has_lasting_error;
} summary_t;

static summary_t scenario_summarise(const scenario_t *scenario, size_t call)
{
    const trial_t *trial = &scenario->trial;
    summary_t summary = {0};

    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        const sim_call_t *part = &trial->parts[call * trial->shape.ranks + rank];

        summary.is_upset |= part->status != trial_expected_status(&scenario->calls[call], rank) ||
                            (part->status == WN_ERR_PEER && part->outcome.cause != WN_ERR_DEVICE);
        summary.is_lost |= part->is_lost;
        summary.has_success |= part->status == WN_OK;
        summary.has_lasting_error |= status_lasts(part->status) || status_lasts(part->vote);
    }
    summary.is_upset |= summary.is_lost || summary.has_lasting_error;
    return summary;
}

/* The call that the mishap is charged to: the first that it upset, or else the one that it met. */
static size_t scenario_find_stricken(const scenario_t *scenario)
{
    if (!scenario->mishap.has_struck) {
        return SIZE_MAX;
    }
    for (size_t call = scenario->mishap.call; call < scenario->count; call++) {
        if (scenario_summarise(scenario, call).is_upset) {
            return call;
        }
    }
    return scenario->mishap.call;
}

static void scenario_judge_upset(scenario_t *scenario, size_t call, summary_t summary)
{
    const trial_call_t *spec = &scenario->calls[call];
    const trial_t *trial = &scenario->trial;

    trial_require(trial, !summary.has_lasting_error || scenario->mishap.kind < MISHAP_AID_DIES,
                  "call %zu: an aggregator's trouble has done lasting harm", call);
    if (summary.has_lasting_error || spec->dissent != TRIAL_AGREE) {
        trial_judge_safe(trial, call, spec);
    } else {
        trial_judge_lost(trial, call, spec);
    }
    scenario->is_doomed = summary.has_lasting_error;
}

/* Gives the call's trouble, for the ledger. */
static unsigned scenario_judge(scenario_t *scenario, size_t call, size_t stricken)
{
    const trial_call_t *spec = &scenario->calls[call];
    summary_t summary = scenario_summarise(scenario, call);

    if (scenario->is_doomed) {
        trial_require(&scenario->trial, !summary.has_success && summary.has_lasting_error,
                      "call %zu: a lasting error has been forgotten", call);
        trial_judge_safe(&scenario->trial, call, spec);
        return LEDGER_AFTERMATH;
    }
    /* A dissent can hide the loss of an aggregator, which then upsets a later call as well. */
    if (call >= stricken && summary.is_upset) {
        scenario_judge_upset(scenario, call, summary);
        return scenario->mishap.kind;
    }
    trial_judge_sound(&scenario->trial, call, spec);
    return call == stricken ? scenario->mishap.kind : ledger_trouble_of(spec);
}

static void scenario_run(scenario_t *scenario, unsigned run)
{
    trial_t *trial = &scenario->trial;

    snprintf(trial->name, sizeof trial->name, "seed %" PRIu64 ", run %u", scenario->seed, run);
    if (scenario->needs_aid) {
        scenario_attach(scenario);
    }
    scenario_draw_run(scenario);
    story_tell_run(trial, scenario->calls, scenario->count, &scenario->mishap);

    sim_verdict_t verdict =
        mishap_attempt(&scenario->mishap, trial, scenario->calls, scenario->count);
    story_tell_results(trial, &scenario->mishap);
    trial_require(trial, verdict != SIM_DEADLOCKED, "deadlock");

    size_t stricken = scenario_find_stricken(scenario);
    for (size_t call = 0; call < scenario->count; call++) {
        ledger_enter(scenario->ledger, trial, call, scenario_judge(scenario, call, stricken));
    }
    scenario->ledger->by_way[LEDGER_NO_CREDIT] += world_has_lacked_credit();
    scenario->ledger->by_way[LEDGER_SLEEPS] += scenario->mishap.has_slept;
    if (trial->cluster.aid != NULL &&
        (scenario->mishap.has_struck || sim_one_in(&scenario->random, 32))) {
        sim_cluster_detach(&trial->cluster);
        scenario->needs_aid = !sim_one_in(&scenario->random, 8);
    }
}

void scenario_play(uint64_t seed, ledger_t *ledger, bool is_told)
{
    scenario_t scenario = {.seed = seed, .random = seed_scramble(seed), .ledger = ledger};

    world_begin(is_told);
    scenario_open(&scenario);

    unsigned runs = 1 + sim_below(&scenario.random, RUNS_MAX);
    for (unsigned run = 0; run < runs && !scenario.is_doomed; run++) {
        scenario_run(&scenario, run);
    }
    trial_close(&scenario.trial);
    ledger->scenarios++;
}
