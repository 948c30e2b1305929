/* An aggregator is lost in the middle of a call. Every rank's call must end, and leave its target
 * as pmpi/aid/recover.c expects to find it. The loop tests' index is a seed. */
#include "unit_tests/agg/oracle.h"
#include "unit_tests/agg/trial.h"

#include <string.h>

enum { POINTS = 6 };

static size_t least_base(const trial_t *trial)
{
    size_t least = SIZE_MAX;

    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        least = WN_MIN(least, trial->parts[rank].outcome.finished.base);
    }
    return least;
}

/* Gives the number of spans that the rank has finished. */
static size_t check_target(const trial_t *trial, int rank, const uint8_t *sum)
{
    const sim_call_t *part = &trial->parts[rank];
    const wn_finished_t *finished = &part->outcome.finished;
    size_t limit = least_base(trial) + WN_WINDOW_SPANS;
    size_t count = 0;
    wn_buffer_t buffer;

    wn_buffer_cut(&buffer, &part->call, trial->parts->outcome.finished.cut);
    for (size_t span = 0; span < buffer.spans; span++) {
        size_t start = wn_buffer_offset(&buffer, span);
        size_t size = wn_buffer_offset(&buffer, span + 1) - start;
        bool is_finished = wn_finished_has(finished, span);

        trial_require(trial,
                      is_finished
                          ? span < limit && memcmp(buffer.target + start, sum + start, size) == 0
                          : part->status != WN_OK && trial_is_untouched(trial, rank, start, size),
                      "rank %d, span %zu: wrongly called %s", rank, span,
                      is_finished ? "finished" : "unfinished");
        count += is_finished;
    }
    return count;
}

/* Gives the number of spans that any ranks have finished. */
static size_t check_wreck(const trial_t *trial, bool is_lost)
{
    const wn_call_t *call = &trial->parts->call;
    uint8_t *sum = sim_zeros(call->count, wn_type_size(call->type));
    size_t finished = 0;

    sim_oracle_sum(&trial->cluster.plan, call->type, call->count, trial->inputs, sum);
    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        const sim_call_t *part = &trial->parts[rank];

        trial_require(trial, part->is_lost == is_lost, "rank %d: the vote misleads, after %s", rank,
                      wn_status_string(part->status));
        finished += check_target(trial, rank, sum);
    }
    free(sum);
    return finished;
}

/* Loses one of @count new aggregators at @event. Whether the call was broken off half done. */
static bool lose_one(trial_t *trial, const trial_call_t *call, size_t count, sim_fate_t fate,
                     uint64_t event)
{
    ck_assert_int_eq(sim_cluster_attach(&trial->cluster, count), WN_OK);

    sim_aid_t *aid = trial->cluster.aid;
    aid->fate = fate;
    aid->victim = event % count;
    aid->fatal_event = event;
    aid->is_shared = event % 3 == 0;

    sim_verdict_t verdict = trial_attempt(trial, call, 1);
    trial_require(trial, verdict != SIM_DEADLOCKED, "deadlock after event %zu", (size_t)event);

    bool is_half_done = check_wreck(trial, verdict == SIM_FAILED) > 0 && verdict == SIM_FAILED;
    trial_call_t next = {.type = WN_TYPE_FLOAT32, .count = 20000};
    sim_cluster_detach(&trial->cluster);
    trial_make(trial, &next, 1);
    return is_half_done;
}

/* A call with no loss shows how many events there are to choose from. */
static size_t lose_at_points(trial_t *trial, const trial_call_t *call, size_t count,
                             uint64_t *random, uint64_t points)
{
    size_t half_done = 0;

    ck_assert_int_eq(sim_cluster_attach(&trial->cluster, count), WN_OK);
    trial_make(trial, call, 1);

    uint64_t events = sim_network_events(trial->cluster.aid->network);
    for (uint64_t point = 0; point < points; point++) {
        sim_fate_t fate = unit_below(random, 2) == 0 ? SIM_DIES : SIM_FALLS_SILENT;
        uint64_t event = (point * events + unit_below(random, events + 1)) / points;

        half_done += lose_one(trial, call, count, fate, event);
    }
    return half_done;
}

START_TEST(random_losses)
{
    uint64_t random = _i;
    trial_shape_t shape = trial_shape_random(&random, 2 + _i % 19);
    trial_call_t call = trial_call_random(&random, 1, 2 * WN_MIB / shape.ranks);
    trial_t trial;

    call.aid = WN_AID_SPARSE + unit_below(&random, 2);
    call.dense_tail = call.count / 2;
    trial_open_aided(&trial, shape, 1);
    lose_at_points(&trial, &call, 1 + unit_below(&random, 5), &random, POINTS);
    trial_close(&trial);
}
END_TEST

/* The ranks can run on with their own spans, for as far as the window lets them. */
START_TEST(losses_in_a_buffer_longer_than_the_window)
{
    static const wn_class_t class = {SIZE_MAX, WN_WIRE_SPAN_MIN, NULL};
    uint64_t random = _i;
    trial_shape_t shape = {3 + _i / 2, _i % 2 == 0 ? SIM_FLAT : SIM_INTERLEAVED, WN_PLAN_RADIX, _i};
    trial_call_t call = {.type = WN_TYPE_FLOAT64,
                         .count = 9 * WN_MIB / sizeof(double) + 1,
                         .data = TRIAL_SHARED,
                         .place = TRIAL_MIXED,
                         .aid = WN_AID_SPARSE};
    wn_plan_t plan = trial_plan(shape);
    trial_t trial;

    trial_plan_classes(&plan, &class);
    plan.may_be_aided = true;
    trial_open(&trial, shape, &plan);
    ck_assert_uint_gt(lose_at_points(&trial, &call, 1 + _i % 2, &random, 3), 0);
    trial_close(&trial);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("lost aggregators");

    tcase_add_loop_test(unit_case(suite, "random"), random_losses, 0, 76);
    tcase_add_loop_test(unit_case(suite, "long"), losses_in_a_buffer_longer_than_the_window, 0, 4);
    return suite;
}
