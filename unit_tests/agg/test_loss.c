/* An aggregator is lost in the middle of a call. Every rank's call must end, and leave its target
 * as pmpi/aid/recover.c expects to find it. The loop tests' index is a seed. */
#include "unit_tests/agg/judge.h"
#include "unit_tests/agg/trial.h"
#include "unit_tests/unit.h"

enum { POINTS = 6 };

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

    bool is_half_done = false;
    if (verdict == SIM_FAILED) {
        is_half_done = trial_judge_lost(trial, 0, call) > 0;
    } else {
        trial_judge_sound(trial, 0, call);
    }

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
