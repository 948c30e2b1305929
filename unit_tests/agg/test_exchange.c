/* When a flat group keeps to its direct exchange, and when it goes over to the tree pipeline. The
 * chunks are in order here, and test_links.c has them interleaved. Every run also has its sums held
 * against the oracle. The loop tests' index is the number of ranks. */
#include "unit_tests/agg/support/testbed.h"
#include "unit_tests/unit.h"

enum {
    RANKS_MIN = 3,
    COUNT = WN_MIB / sizeof(float),
    SHORTEST_CHUNK = 4096 / sizeof(float),
    LONGEST_CHUNK = WN_WIRE_CHUNK_MAX / sizeof(float),
};

static testbed_call_t floats(size_t count, testbed_data_t data, size_t dense_tail)
{
    return (testbed_call_t){.type = WN_TYPE_FLOAT32,
                            .count = count,
                            .data = data,
                            .dense_tail = dense_tail,
                            .place = TESTBED_MIXED,
                            .habits[0].is_in_order = true};
}

static testbed_result_t run_flat(int ranks, const testbed_call_t *calls, size_t count)
{
    return testbed_run((testbed_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, ranks}, calls, count);
}

typedef struct {
    sim_traffic_t testbed;
    sim_traffic_t tree;
} contest_t;

/* The ranks of one host make the same group, but take the tree pipeline from the start. */
static contest_t contest(int ranks, testbed_call_t call)
{
    testbed_result_t testbed = run_flat(ranks, &call, 1);
    testbed_result_t tree =
        testbed_run((testbed_shape_t){ranks, SIM_ONE_HOST, WN_PLAN_RADIX, ranks}, &call, 1);

    ck_assert_uint_eq(tree.traffic.flow_bytes[WN_FLOW_ACROSS], 0);
    ck_assert_uint_eq(testbed.digest, tree.digest);
    return (contest_t){testbed.traffic, tree.traffic};
}

static uint64_t tree_bytes(sim_traffic_t traffic)
{
    return traffic.flow_bytes[WN_FLOW_UP] + traffic.flow_bytes[WN_FLOW_DOWN];
}

START_TEST(disjoint_data_stays_direct)
{
    contest_t sent = contest(_i, floats(COUNT, TESTBED_DISJOINT, 0));

    ck_assert_uint_eq(tree_bytes(sent.testbed), 0);
    ck_assert_uint_lt(sent.testbed.bytes, sent.tree.bytes);
}
END_TEST

START_TEST(dense_data_is_vetoed_at_once)
{
    contest_t sent = contest(_i, floats(COUNT, TESTBED_DENSE, 0));

    ck_assert_uint_eq(sent.testbed.flow_bytes[WN_FLOW_ACROSS], 0);
    ck_assert_uint_le(sent.testbed.bytes, sent.tree.bytes + sent.tree.bytes / 500);
}
END_TEST

/* The call must change algorithm, and send each peer at most @waste more than the tree pipeline
 * does. */
static void expect_change(int ranks, testbed_call_t call, size_t waste)
{
    contest_t sent = contest(ranks, call);

    ck_assert_uint_gt(sent.testbed.flow_bytes[WN_FLOW_ACROSS], 0);
    ck_assert_uint_gt(tree_bytes(sent.testbed), sent.tree.bytes / 2);
    ck_assert_uint_le(sent.testbed.bytes, sent.tree.bytes + (ranks - 1) * waste);
}

/* An exchange to the end would send each peer 256 KiB. */
START_TEST(overlapping_data_goes_over)
{
    expect_change(_i, floats(4 * (size_t)COUNT, TESTBED_SHARED, 0), 80 * WN_KIB);
}
END_TEST

START_TEST(one_heavy_rank_goes_over)
{
    expect_change(_i, floats(4 * (size_t)COUNT, TESTBED_ONE_HEAVY, 0), 96 * WN_KIB);
}
END_TEST

START_TEST(a_dense_tail_goes_over)
{
    expect_change(_i, floats(3 * (size_t)COUNT, TESTBED_DISJOINT, 2 * (size_t)COUNT), 256 * WN_KIB);
}
END_TEST

START_TEST(the_last_chunk_is_vetoed)
{
    testbed_call_t call = floats(2 * (size_t)SHORTEST_CHUNK, TESTBED_EMPTY, SHORTEST_CHUNK);
    sim_traffic_t sent = contest(_i, call).testbed;

    /* An empty packed chunk is a bare record. */
    ck_assert_uint_le(sent.flow_bytes[WN_FLOW_ACROSS], (_i - 1) * sizeof(wn_record_t));
    ck_assert_uint_ge(sent.flow_bytes[WN_FLOW_UP], SHORTEST_CHUNK * sizeof(float));
}
END_TEST

/* The last whole chunk shows the loss. What is left for the tree pipeline is nothing, or a part
 * line. */
START_TEST(the_switch_comes_with_the_last_whole_chunk)
{
    testbed_call_t call = floats((size_t)_i * LONGEST_CHUNK, TESTBED_EMPTY, LONGEST_CHUNK);

    ck_assert_uint_eq(tree_bytes(contest(_i, call).testbed), 0);

    call.count += 3;
    call.dense_tail += 3;
    uint64_t up = contest(_i, call).testbed.flow_bytes[WN_FLOW_UP];
    ck_assert_uint_gt(up, 0);
    ck_assert_uint_le(up, 2 * (size_t)WN_LINE_BYTES);
}
END_TEST

START_TEST(the_previous_call_has_no_say)
{
    const testbed_call_t sparse = floats(COUNT / 4, TESTBED_DISJOINT, 0);
    const testbed_call_t dense = floats(COUNT / 4, TESTBED_DENSE, 0);
    const testbed_call_t calls[] = {dense, sparse, dense};

    ck_assert_uint_eq(tree_bytes(run_flat(_i, calls, 2).traffic), 0);
    ck_assert_uint_eq(run_flat(_i, calls + 1, 2).traffic.flow_bytes[WN_FLOW_ACROSS], 0);
}
END_TEST

START_TEST(mismatches_before_the_switch_harm_nothing)
{
    static const testbed_data_t kinds[] = {TESTBED_DISJOINT, TESTBED_SHARED, TESTBED_DENSE};

    for (size_t i = 0; i < WN_COUNT_OF(kinds); i++) {
        const testbed_call_t good = floats(COUNT / 4, kinds[i], COUNT / 16);
        testbed_call_t calls[] = {good, good, good, good};

        calls[0].dissent = TESTBED_OTHER_COUNT;
        calls[0].other_count = good.count / 2;
        calls[2].dissent = TESTBED_OTHER_TYPE;
        calls[2].dissenter = _i - 1;
        run_flat(_i, calls, WN_COUNT_OF(calls));
    }
}
END_TEST

/* The index is a seed. Calls in a row change algorithm at random chunks. */
START_TEST(random_changes_of_algo)
{
    uint64_t random = _i;
    int ranks = RANKS_MIN + _i % (WN_PLAN_RADIX - RANKS_MIN + 1);
    testbed_call_t calls[3];

    for (size_t i = 0; i < WN_COUNT_OF(calls); i++) {
        size_t count = 1 + unit_below(&random, COUNT >> unit_below(&random, 6));
        size_t tail = unit_below(&random, count) >> unit_below(&random, 6);

        calls[i] = floats(count, unit_below(&random, TESTBED_DATA_COUNT), tail);
        calls[i].dissent = unit_below(&random, 8) == 0 ? TESTBED_OTHER_TYPE : TESTBED_AGREE;
        calls[i].dissenter = (int)unit_below(&random, ranks);
    }
    testbed_run((testbed_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, _i}, calls, WN_COUNT_OF(calls));
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("direct exchange");
    TCase *choice = unit_case(suite, "choice");
    TCase *random = unit_case(suite, "random");
    int end = WN_PLAN_RADIX + 1;

    tcase_add_loop_test(choice, disjoint_data_stays_direct, RANKS_MIN, end);
    tcase_add_loop_test(choice, dense_data_is_vetoed_at_once, RANKS_MIN, end);
    tcase_add_loop_test(choice, overlapping_data_goes_over, RANKS_MIN, end);
    tcase_add_loop_test(choice, one_heavy_rank_goes_over, RANKS_MIN, end);
    tcase_add_loop_test(choice, a_dense_tail_goes_over, RANKS_MIN, end);
    /* Three would exchange that chunk, which is only half of the input. */
    tcase_add_loop_test(choice, the_last_chunk_is_vetoed, RANKS_MIN + 1, end);
    tcase_add_loop_test(choice, the_switch_comes_with_the_last_whole_chunk, RANKS_MIN, end);
    tcase_add_loop_test(choice, the_previous_call_has_no_say, RANKS_MIN, end);
    tcase_add_loop_test(choice, mismatches_before_the_switch_harm_nothing, RANKS_MIN, end);
    tcase_add_loop_test(random, random_changes_of_algo, 0, 30);
    return suite;
}
