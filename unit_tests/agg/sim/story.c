#include "unit_tests/agg/sim/story.h"

#include "unit_tests/agg/sim/ledger.h"
#include "unit_tests/agg/sim/world.h"

#include <inttypes.h>

#define tell(...) (world_is_told() ? (void)fprintf(stderr, __VA_ARGS__) : (void)0)

void story_tell_plan(const wn_plan_t *plan)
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
        tell("  up to %zu bytes: spans of %zu%s\n", class->up_to, class->span_max,
             class->weights != NULL ? ", with weights" : "");
    }
}

static void story_tell_call(size_t index, const trial_call_t *call)
{
    tell("  call %zu: %zu %s, data %d, place %d, aid %d", index, call->count,
         wn_type_name(call->type), call->data, call->place, call->aid);
    if (call->dissent != TRIAL_AGREE) {
        tell("; %s (rank %d)", ledger_name(ledger_trouble_of(call)), call->dissenter);
    }
    tell("\n");
}

void story_tell_run(const trial_t *trial, const trial_call_t *calls, size_t count,
                    const mishap_t *mishap)
{
    tell("%s, with %zu aggregators: %s", trial->name,
         trial->cluster.aid != NULL ? trial->cluster.aid->count : 0, ledger_name(mishap->kind));
    if (mishap->kind != MISHAP_NONE) {
        tell(" (victim %u, after %" PRIu64 " chances)", mishap->victim, mishap->delay);
    }
    if (mishap->sleeps_in > 0) {
        tell("; rank %d pauses", mishap->sleeper);
    }
    tell("%s\n", mishap->ping_odds > 0 ? "; pings" : "");
    for (size_t i = 0; i < count; i++) {
        story_tell_call(i, &calls[i]);
    }
}

void story_tell_results(const trial_t *trial, const mishap_t *mishap)
{
    size_t ranks = trial->shape.ranks;

    if (mishap->has_struck) {
        tell("  it struck in call %zu\n", mishap->call);
    }
    for (size_t i = 0; i < trial->count * ranks; i++) {
        const sim_call_t *part = &trial->parts[i];
        bool has_begun = i / ranks <= trial->cluster.rank[i % ranks].returned;

        if (has_begun && (part->status != WN_OK || part->is_lost)) {
            tell("  call %zu, rank %zu: %s", i / ranks, i % ranks, wn_status_string(part->status));
            if (part->is_lost || part->vote != WN_OK) {
                tell("; vote: %s", part->is_lost ? "lost" : wn_status_string(part->vote));
            }
            tell("\n");
        }
    }
}
