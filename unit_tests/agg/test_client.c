/* Sums through aggregators. Every run is held against the oracle, which knows nothing of them. */
#include "unit_tests/agg/support/testbed.h"
#include "unit_tests/unit.h"

enum { CALLS = 5, RANKS_MAX = 23, COUNT = WN_MIB / sizeof(float) };

static testbed_call_t floats(size_t count, testbed_data_t data, wn_agg_share_t agg)
{
    return (testbed_call_t){
        .type = WN_TYPE_FLOAT32, .count = count, .data = data, .place = TESTBED_MIXED, .agg = agg};
}

static testbed_shape_t flat(int ranks)
{
    return (testbed_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, ranks};
}

static uint64_t aggregator_bytes(const testbed_t *testbed, size_t index)
{
    return sim_network_traffic(testbed->cluster.agg->network, testbed->shape.ranks + (int)index)
        ->bytes;
}

static void make_random_calls(testbed_t *testbed, uint64_t *random)
{
    testbed_call_t calls[CALLS];

    for (size_t i = 0; i < CALLS; i++) {
        calls[i] =
            testbed_call_random(random, testbed->shape.ranks, 2 * WN_MIB / testbed->shape.ranks);
        calls[i].agg = unit_below(random, 8) == 0 ? WN_AGG_SHARE_NONE : 1 + unit_below(random, 2);
        calls[i].dense_tail = unit_below(random, 3) == 0 ? calls[i].count / 3 : 0;
    }
    testbed->cluster.agg->is_shared = unit_below(random, 2) == 0;
    testbed_make(testbed, calls, CALLS);
}

/* The index is a seed. Half-way, the aggregators give way to another number of them. */
START_TEST(random_calls)
{
    uint64_t random = _i;
    testbed_shape_t shape = testbed_shape_random(&random, 2 + _i % (RANKS_MAX - 1));
    testbed_t testbed;

    testbed_open_aggregated(&testbed, shape, 1 + unit_below(&random, 3));
    make_random_calls(&testbed, &random);
    ck_assert_int_eq(
        sim_cluster_attach(&testbed.cluster, 1 + unit_below(&random, WN_AGGREGATORS_MAX)), WN_OK);
    make_random_calls(&testbed, &random);
    testbed_close(&testbed);
}
END_TEST

/* The index is a layout. */
START_TEST(the_bits_are_those_of_the_ranks_alone)
{
    testbed_shape_t shape = {_i == SIM_UNEVEN ? 10 : 11, _i, 4, _i};
    testbed_call_t calls[] = {floats(COUNT / 8, TESTBED_DENSE, WN_AGG_SHARE_NONE),
                              floats(COUNT / 8, TESTBED_AWKWARD, WN_AGG_SHARE_NONE)};
    testbed_t testbed;

    calls[1].type = WN_TYPE_BFLOAT16;

    uint64_t alone = testbed_run(shape, calls, WN_COUNT_OF(calls)).digest;
    calls[0].agg = WN_AGG_SHARE_DENSE;
    calls[1].agg = WN_AGG_SHARE_SPARSE;
    testbed_open_aggregated(&testbed, shape, 2);
    ck_assert_uint_eq(testbed_make(&testbed, calls, WN_COUNT_OF(calls)).digest, alone);
    ck_assert_uint_gt(aggregator_bytes(&testbed, 0), COUNT / 16);
    testbed_close(&testbed);
}
END_TEST

/* The index is a layout. Most of these calls have no chunk for most aggregators. */
START_TEST(tiny_and_empty_calls)
{
    static const size_t counts[] = {0, 1, 0, 15, 16, 17, 1024, 1025, 0, 3 * 1024 + 5, 1};
    testbed_call_t calls[WN_COUNT_OF(counts)];
    testbed_t testbed;

    for (size_t i = 0; i < WN_COUNT_OF(counts); i++) {
        calls[i] = floats(counts[i], TESTBED_DENSE, WN_AGG_SHARE_DENSE);
    }
    testbed_open_aggregated(&testbed, (testbed_shape_t){6, _i, WN_PLAN_RADIX, _i}, 1 + 3 * _i);
    testbed_make(&testbed, calls, WN_COUNT_OF(calls));
    testbed_close(&testbed);
}
END_TEST

/* The index is a layout. Short chunks make a buffer of more than twice the chunk ring affordable.
 */
START_TEST(buffers_longer_than_the_window)
{
    static const wn_class_t class = {SIZE_MAX, WN_WIRE_CHUNK_MIN, NULL};
    testbed_shape_t shape = {_i == SIM_FLAT ? 3 : 5, _i, WN_PLAN_RADIX, _i};
    testbed_call_t call = floats(9 * (size_t)COUNT + 3, TESTBED_SHARED, WN_AGG_SHARE_SPARSE);
    wn_plan_t plan = testbed_plan(shape);
    testbed_t testbed;

    testbed_plan_classes(&plan, &class);
    plan.may_use_aggregators = true;
    testbed_open(&testbed, shape, &plan);
    ck_assert_int_eq(sim_cluster_attach(&testbed.cluster, 2), WN_OK);
    testbed.cluster.agg->is_shared = true;
    testbed_make(&testbed, &call, 1);
    ck_assert_uint_gt(testbed.parts->outcome.finished.base, WN_RING_SLOTS);
    testbed_close(&testbed);
}
END_TEST

/* Neither mismatch is announced to the aggregators, so its data holds credits until the next call.
 */
START_TEST(mismatches_leave_no_credit_behind)
{
    const testbed_call_t good = floats(COUNT, TESTBED_DENSE, WN_AGG_SHARE_DENSE);
    testbed_call_t calls[] = {good, good, good};
    testbed_t testbed;

    calls[0].dissent = TESTBED_OTHER_COUNT;
    calls[0].other_count = COUNT / 2;
    calls[1].dissent = TESTBED_OTHER_TYPE;
    calls[1].dissenter = 2;
    testbed_open_aggregated(&testbed, (testbed_shape_t){3, SIM_ONE_HOST, WN_PLAN_RADIX, _i}, _i);
    testbed_make(&testbed, calls, WN_COUNT_OF(calls));
    /* They have served only the last one, and perhaps the empty sum in which the ranks attached. */
    ck_assert_uint_le(testbed.cluster.agg->daemon[0].aggregator.calls, 2);
    ck_assert_uint_eq(testbed.cluster.agg->daemon[0].aggregator.reduced, COUNT * sizeof(float));
    testbed_close(&testbed);
}
END_TEST

/* The index is the number of ranks. */
START_TEST(a_call_that_stays_direct_sends_them_nothing)
{
    const testbed_call_t calls[] = {floats(COUNT, TESTBED_DISJOINT, WN_AGG_SHARE_SPARSE),
                                    floats(COUNT / 4, TESTBED_EMPTY, WN_AGG_SHARE_DENSE)};
    testbed_t testbed;

    testbed_open_aggregated(&testbed, flat(_i), 2);
    testbed_make(&testbed, calls, WN_COUNT_OF(calls));
    ck_assert_uint_eq(sim_network_events(testbed.cluster.agg->network), 0);
    testbed_close(&testbed);
}
END_TEST

/* The index is the number of ranks. */
START_TEST(a_late_switch_leaves_them_the_rest)
{
    testbed_call_t call = floats(2 * (size_t)COUNT, TESTBED_DISJOINT, WN_AGG_SHARE_DENSE);
    testbed_t testbed;

    call.dense_tail = COUNT / 2;
    testbed_open_aggregated(&testbed, flat(_i), _i);
    testbed_make(&testbed, &call, 1);
    ck_assert_uint_gt(aggregator_bytes(&testbed, 0), call.dense_tail * sizeof(float) / 2);
    ck_assert_uint_lt(aggregator_bytes(&testbed, 0), call.dense_tail * sizeof(float) * 3 / 2);
    testbed_close(&testbed);
}
END_TEST

/* An exchange between two hosts already sends each value once, so it never switches. */
START_TEST(two_hosts_of_several_ranks_keep_to_their_exchange)
{
    testbed_call_t call = floats(COUNT, TESTBED_DENSE, WN_AGG_SHARE_DENSE);
    testbed_t testbed;

    testbed_open_aggregated(&testbed, (testbed_shape_t){_i, SIM_BY_HOST, WN_PLAN_RADIX, _i}, 2);
    testbed_make(&testbed, &call, 1);
    ck_assert_uint_eq(sim_network_events(testbed.cluster.agg->network), 0);
    testbed_close(&testbed);
}
END_TEST

START_TEST(dense_data_loads_all_links_alike)
{
    static const size_t sizes[][2] = {{3, 1}, {4, 1}, {4, 2}, {4, 3}, {4, 4}, {5, 2}, {8, 4}};
    double n = (double)sizes[_i][0];
    double k = (double)sizes[_i][1];
    testbed_call_t call = floats(4 * (size_t)COUNT, TESTBED_DENSE, WN_AGG_SHARE_DENSE);
    testbed_t testbed;

    /* The share at which f + 2 (1 - f) (n - 1) / n = f n / k. */
    double share = 2 * (n - 1) / n / (n / k + 2 * (n - 1) / n - 1);
    double expected = share * n / k * (double)(call.count * sizeof(float));

    testbed_open_aggregated(&testbed, flat((int)n), (size_t)k);
    ck_assert_double_eq_tol(testbed_make(&testbed, &call, 1).traffic.bytes / expected, 1, 0.04);
    for (size_t index = 0; index < (size_t)k; index++) {
        ck_assert_double_eq_tol(aggregator_bytes(&testbed, index) / expected, 1, 0.04);
    }
    testbed_close(&testbed);
}
END_TEST

/* Waiting for a turn is not silence. */
START_TEST(aggregators_that_are_held_back_are_not_given_up)
{
    testbed_call_t call = floats(COUNT / 2, TESTBED_DENSE, WN_AGG_SHARE_DENSE);
    testbed_t testbed;

    testbed_open_aggregated(&testbed, (testbed_shape_t){9, _i, WN_PLAN_RADIX, _i}, 3);
    testbed.cluster.agg->held_until = 4 * (uint64_t)SIM_TIMEOUT;
    testbed_make(&testbed, &call, 1);
    ck_assert_uint_ge(testbed.cluster.agg->now, testbed.cluster.agg->held_until);
    testbed_close(&testbed);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("aggregators");
    TCase *sums = unit_case(suite, "sums");
    TCase *bytes = unit_case(suite, "bytes");
    TCase *random = unit_case(suite, "random");

    tcase_add_loop_test(sums, the_bits_are_those_of_the_ranks_alone, 0, SIM_LAYOUT_COUNT);
    tcase_add_loop_test(sums, tiny_and_empty_calls, 0, SIM_LAYOUT_COUNT);
    tcase_add_loop_test(sums, buffers_longer_than_the_window, 0, SIM_LAYOUT_COUNT);
    tcase_add_loop_test(sums, mismatches_leave_no_credit_behind, 1, 5);
    tcase_add_loop_test(sums, aggregators_that_are_held_back_are_not_given_up, 0, SIM_LAYOUT_COUNT);
    tcase_add_loop_test(bytes, a_call_that_stays_direct_sends_them_nothing, 2, WN_PLAN_RADIX + 1);
    tcase_add_loop_test(bytes, a_late_switch_leaves_them_the_rest, 3, WN_PLAN_RADIX + 1);
    tcase_add_loop_test(bytes, two_hosts_of_several_ranks_keep_to_their_exchange, 5, 9);
    tcase_add_loop_test(bytes, dense_data_loads_all_links_alike, 0, 7);
    tcase_add_loop_test(random, random_calls, 0, 4 * (RANKS_MAX - 1));
    return suite;
}
