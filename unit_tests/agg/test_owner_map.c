/* Weights, size classes and aggregators change who adds, and neither the bits nor whom a rank must
 * know. The loop tests' index is a seed. */
#include "unit_tests/agg/support/testbed.h"
#include "unit_tests/unit.h"

enum { RANKS_MAX = 40, CALLS = 6 };

static wn_plan_t plan_random(testbed_shape_t shape, uint64_t *random)
{
    wn_plan_t plan = testbed_plan(shape);

    testbed_plan_classes_random(&plan, random);
    return plan;
}

START_TEST(weights_and_classes_keep_the_bits)
{
    uint64_t random = _i;
    testbed_shape_t shape = testbed_shape_random(&random, 2 + _i % 20);
    wn_plan_t plan = plan_random(shape, &random);
    testbed_call_t calls[CALLS];
    testbed_t testbed;

    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = testbed_call_random(&random, shape.ranks, 2 * WN_MIB / shape.ranks);
    }

    uint64_t plain = testbed_run(shape, calls, CALLS).digest;
    plan.may_use_aggregators = _i % 3 != 0;
    testbed_open(&testbed, shape, &plan);
    if (plan.may_use_aggregators) {
        ck_assert_int_eq(sim_cluster_attach(&testbed.cluster, 1 + unit_below(&random, 6)), WN_OK);
        for (size_t i = 0; i < CALLS; i++) {
            calls[i].agg = unit_below(&random, WN_AGG_SHARE_COUNT);
        }
    }
    ck_assert_uint_eq(testbed_make(&testbed, calls, CALLS).digest, plain);
    testbed_close(&testbed);
}
END_TEST

static void expect_same_ranks(const wn_schedule_t *plain, const wn_schedule_t *aggregated,
                              size_t aggregators)
{
    ck_assert_uint_eq(aggregated->neighbour_count, plain->neighbour_count + aggregators);
    ck_assert_mem_eq(aggregated->neighbours, plain->neighbours,
                     plain->neighbour_count * sizeof *plain->neighbours);
    for (size_t index = 0; index < aggregators; index++) {
        ck_assert_int_eq(aggregated->neighbours[plain->neighbour_count + index].rank,
                         plain->ranks + index);
    }
}

START_TEST(aggregators_bring_a_rank_no_new_ranks)
{
    uint64_t random = _i;
    testbed_shape_t shape = testbed_shape_random(&random, 2 + _i % (RANKS_MAX - 1));
    wn_plan_t plan = _i % 2 == 0 ? testbed_plan(shape) : plan_random(shape, &random);

    plan.may_use_aggregators = true;
    for (int rank = 0; rank < shape.ranks; rank++) {
        wn_schedule_t plain;
        wn_schedule_t aggregated;

        plan.aggregators = 0;
        ck_assert_int_eq(wn_schedule_init(&plain, &plan, rank), WN_OK);
        plan.aggregators = 1 + unit_below(&random, WN_AGGREGATORS_MAX);
        ck_assert_int_eq(wn_schedule_init(&aggregated, &plan, rank), WN_OK);
        expect_same_ranks(&plain, &aggregated, plan.aggregators);
        wn_schedule_cleanup(&aggregated);
        wn_schedule_cleanup(&plain);
    }
    wn_plan_cleanup(&plan);
}
END_TEST

/* Of the chunks that no aggregator takes, the part whose root is @rank. */
static double root_share(const wn_owner_map_t *map, int rank)
{
    int top = map->plan->levels - 1;
    size_t own = 0;
    size_t all = 0;

    for (size_t chunk = 0; chunk < map->period; chunk++) {
        int root = wn_owner_map_leader(map, top, 0, wn_owner_map_parent(map, top, 0, chunk), chunk);

        own += root == rank;
        all += root < map->plan->ranks;
    }
    return (double)own / (double)all;
}

/* A flat group deals in eighths of a member's turn. */
START_TEST(shares_follow_the_weights)
{
    uint64_t random = _i;
    int ranks = 3 + _i % (WN_PLAN_RADIX - 2);
    wn_plan_t plan = testbed_plan((testbed_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, _i});
    uint8_t weights[WN_PLAN_RADIX];
    double total = 0;
    wn_owner_map_t map;

    for (int rank = 0; rank < ranks; rank++) {
        weights[rank] = _i % 5 == 0 || rank == _i % ranks ? 0 : 1 + unit_below(&random, UINT8_MAX);
        total += weights[rank];
    }
    ck_assert_int_eq(wn_owner_map_init(&map, &plan, weights), WN_OK);
    if (_i % 4 < 2) {
        wn_owner_map_add_aggregators(&map, 2, WN_AGG_SHARE_SPARSE + _i % 2);
    }
    for (int rank = 0; rank < ranks; rank++) {
        double expected = total > 0 ? weights[rank] / total : 1.0 / ranks;

        ck_assert_double_eq_tol(root_share(&map, rank), expected,
                                expected > 0 ? 1.0 / (8 * ranks) : 1e-9);
    }
    wn_owner_map_cleanup(&map);
    wn_plan_cleanup(&plan);
}
END_TEST

/* Rank 2 adds nothing in the first class and everything in the second. */
START_TEST(a_call_is_dealt_by_its_class)
{
    static uint8_t weights[][3] = {{1, 1, 0}, {0, 0, 1}};
    const wn_class_t classes[] = {{WN_MIB, 4096, weights[0]}, {SIZE_MAX, 8192, weights[1]}};
    testbed_shape_t shape = {3, SIM_ONE_HOST, WN_PLAN_RADIX, _i};
    testbed_call_t call = {.type = WN_TYPE_INT8, .count = WN_MIB + _i};
    wn_plan_t plan = testbed_plan(shape);
    testbed_t testbed;

    testbed_plan_classes(&plan, classes);
    testbed_open(&testbed, shape, &plan);
    testbed_make(&testbed, &call, 1);
    ck_assert_uint_eq(testbed.parts->outcome.finished.cut.chunk_max, classes[_i].chunk_max);

    const uint64_t *sent = sim_network_traffic(testbed.cluster.network, 2)->flow_bytes;
    ck_assert_uint_eq(sent[_i == 0 ? WN_FLOW_DOWN : WN_FLOW_UP], 0);
    ck_assert_uint_ge(sent[_i == 0 ? WN_FLOW_UP : WN_FLOW_DOWN], (1 + _i) * WN_MIB);
    testbed_close(&testbed);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("deals");
    TCase *shares = unit_case(suite, "shares");

    tcase_add_loop_test(shares, shares_follow_the_weights, 0, 30);
    tcase_add_loop_test(shares, a_call_is_dealt_by_its_class, 0, 2);
    tcase_add_loop_test(unit_case(suite, "neighbours"), aggregators_bring_a_rank_no_new_ranks, 0,
                        4 * (RANKS_MAX - 1));
    tcase_add_loop_test(unit_case(suite, "bits"), weights_and_classes_keep_the_bits, 0, 60);
    return suite;
}
