#include "unit_tests/agg/sim/replay.h"

#include "unit_tests/agg/sim/coverage.h"
#include "unit_tests/agg/sim/world.h"

#include <inttypes.h>

#define tell(...) (world_is_told() ? (void)fprintf(stderr, __VA_ARGS__) : (void)0)

void replay_print_plan(const wn_plan_t *plan)
{
    tell("%d ranks on %d hosts\n", plan->ranks, plan->hosts);
    for (int level = 0, members = plan->ranks; level < plan->levels;
         members = plan->level[level++].groups) {
        tell("  groups at level %d:", level);
        for (int i = 0; i < members; i++) {
            tell(" %d", plan->level[level].group_of[i]);
        }
        tell("\n");
    }
    for (const wn_class_t *class = plan->classes; class < plan->classes + plan->class_count;
         class ++) {
        tell("  up to %zu bytes: chunks of %zu%s\n", class->up_to, class->chunk_max,
             class->weights != NULL ? ", with weights" : "");
    }
}

static void replay_print_call(size_t index, const testbed_call_t *call)
{
    tell("  call %zu: %zu %s, data %d, place %d, aggregators %d, collective %d", index, call->count,
         wn_type_name(call->type), call->data, call->place, call->agg, call->collective);
    if (call->dissent != TESTBED_AGREE) {
        tell("; %s (rank %d)", coverage_name(coverage_trouble_of(call)), call->dissenter);
    }
    tell("\n");
}

void replay_print_run(const testbed_t *testbed, const testbed_call_t *calls, size_t count,
                      const fault_t *fault)
{
    tell("%s, with %zu aggregators: %s", testbed->name,
         testbed->cluster.agg != NULL ? testbed->cluster.agg->count : 0,
         coverage_name(fault->kind));
    if (fault->kind != FAULT_NONE) {
        tell(" (victim %u, after %" PRIu64 " chances)", fault->victim, fault->delay);
    }
    if (fault->sleeps_in > 0) {
        tell("; rank %d pauses", fault->sleeper);
    }
    tell("%s\n", fault->ping_odds > 0 ? "; pings" : "");
    for (size_t i = 0; i < count; i++) {
        replay_print_call(i, &calls[i]);
    }
}

void replay_print_results(const testbed_t *testbed, const fault_t *fault)
{
    size_t ranks = testbed->shape.ranks;

    if (fault->was_injected) {
        tell("  it was injected in call %zu\n", fault->call);
    }
    for (size_t i = 0; i < testbed->count * ranks; i++) {
        const sim_call_t *part = &testbed->parts[i];
        bool has_begun = i / ranks <= testbed->cluster.rank[i % ranks].returned;

        if (has_begun && (part->status != WN_OK || part->outcome.lost_aggregator)) {
            tell("  call %zu, rank %zu: %s", i / ranks, i % ranks, wn_status_string(part->status));
            tell("%s", part->outcome.lost_aggregator ? "; lost an aggregator" : "");
            tell("\n");
        }
    }
}
