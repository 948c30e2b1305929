/* An aggregator is lost in the middle of a call, and the ranks must finish it by themselves. The
 * loop tests' index is a seed. */
#include "unit_tests/agg/support/testbed.h"
#include "unit_tests/agg/support/verify.h"
#include "unit_tests/unit.h"

enum { POINTS = 6 };

/* Loses one of @count new aggregators at @event. Whether the call was broken off half done. */
static bool lose_one(testbed_t *testbed, const testbed_call_t *call, size_t count, sim_fate_t fate,
                     uint64_t event)
{
    ck_assert_int_eq(sim_cluster_attach(&testbed->cluster, count), WN_OK);

    sim_agg_t *agg = testbed->cluster.agg;
    agg->fate = fate;
    agg->victim = event % count;
    agg->fatal_event = event;
    agg->is_shared = event % 3 == 0;

    sim_verdict_t verdict = testbed_attempt(testbed, call, 1);
    testbed_require(testbed, verdict != SIM_DEADLOCKED, "deadlock after event %zu", (size_t)event);

    bool is_half_done = false;
    if (testbed->parts->outcome.lost_aggregator) {
        is_half_done = testbed_verify_lost(testbed, 0, call) > 0;
    } else {
        testbed_verify_sound(testbed, 0, call);
    }

    testbed_call_t next = {.type = WN_TYPE_FLOAT32, .count = 20000};
    sim_cluster_detach(&testbed->cluster);
    testbed_make(testbed, &next, 1);
    return is_half_done;
}

/* A call with no loss shows how many events there are to choose from. */
static size_t lose_at_points(testbed_t *testbed, const testbed_call_t *call, size_t count,
                             uint64_t *random, uint64_t points)
{
    size_t half_done = 0;

    ck_assert_int_eq(sim_cluster_attach(&testbed->cluster, count), WN_OK);
    testbed_make(testbed, call, 1);

    uint64_t events = sim_network_events(testbed->cluster.agg->network);
    for (uint64_t point = 0; point < points; point++) {
        sim_fate_t fate = unit_below(random, 2) == 0 ? SIM_DIES : SIM_FALLS_SILENT;
        uint64_t event = (point * events + unit_below(random, events + 1)) / points;

        half_done += lose_one(testbed, call, count, fate, event);
    }
    return half_done;
}

START_TEST(random_losses)
{
    uint64_t random = _i;
    testbed_shape_t shape = testbed_shape_random(&random, 2 + _i % 19);
    testbed_call_t call = testbed_call_random(&random, 1, 2 * WN_MIB / shape.ranks);
    testbed_t testbed;

    call.agg = WN_AGG_SHARE_SPARSE + unit_below(&random, 2);
    call.dense_tail = call.count / 2;
    testbed_open_aggregated(&testbed, shape, 1);
    lose_at_points(&testbed, &call, 1 + unit_below(&random, 5), &random, POINTS);
    testbed_close(&testbed);
}
END_TEST

/* The ranks can run on with their own chunks, for as far as the chunk ring lets them. */
START_TEST(losses_in_a_buffer_longer_than_the_window)
{
    static const wn_class_t class = {SIZE_MAX, WN_WIRE_CHUNK_MIN, NULL};
    uint64_t random = _i;
    testbed_shape_t shape = {3 + _i / 2, _i % 2 == 0 ? SIM_FLAT : SIM_INTERLEAVED, WN_PLAN_RADIX,
                             _i};
    testbed_call_t call = {.type = WN_TYPE_FLOAT64,
                           .count = 9 * WN_MIB / sizeof(double) + 1,
                           .data = TESTBED_SHARED,
                           .place = TESTBED_MIXED,
                           .agg = WN_AGG_SHARE_SPARSE};
    wn_plan_t plan = testbed_plan(shape);
    testbed_t testbed;

    testbed_plan_classes(&plan, &class);
    plan.may_use_aggregators = true;
    testbed_open(&testbed, shape, &plan);
    ck_assert_uint_gt(lose_at_points(&testbed, &call, 1 + _i % 2, &random, 3), 0);
    testbed_close(&testbed);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("lost aggregators");

    tcase_add_loop_test(unit_case(suite, "random"), random_losses, 0, 76);
    tcase_add_loop_test(unit_case(suite, "long"), losses_in_a_buffer_longer_than_the_window, 0, 4);
    return suite;
}
