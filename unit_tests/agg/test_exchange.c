/* When a flat group keeps to its direct exchange, and when it goes over to the forest. Every run
 * also has its sums held against the oracle. The loop tests' index is the number of ranks. */
#include "unit_tests/agg/trial.h"
#include "unit_tests/unit.h"

enum {
    RANKS_MIN = 3,
    COUNT = WN_MIB / sizeof(float),
    SHORTEST_SPAN = 4096 / sizeof(float),
    LONGEST_SPAN = WN_WIRE_SPAN_MAX / sizeof(float),
};

static trial_call_t floats(size_t count, trial_data_t data, size_t dense_tail)
{
    return (trial_call_t){.type = WN_TYPE_FLOAT32,
                          .count = count,
                          .data = data,
                          .dense_tail = dense_tail,
                          .place = TRIAL_MIXED};
}

static trial_result_t run_flat(int ranks, const trial_call_t *calls, size_t count)
{
    return trial_run((trial_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, ranks}, calls, count);
}

typedef struct {
    sim_traffic_t trial;
    sim_traffic_t forest;
} contest_t;

/* The ranks of one host make the same group, but take the forest from the start. */
static contest_t contest(int ranks, trial_call_t call)
{
    trial_result_t trial = run_flat(ranks, &call, 1);
    trial_result_t forest =
        trial_run((trial_shape_t){ranks, SIM_ONE_HOST, WN_PLAN_RADIX, ranks}, &call, 1);

    ck_assert_uint_eq(forest.traffic.flow_bytes[WN_FLOW_ACROSS], 0);
    ck_assert_uint_eq(trial.digest, forest.digest);
    return (contest_t){trial.traffic, forest.traffic};
}

static uint64_t forest_bytes(sim_traffic_t traffic)
{
    return traffic.flow_bytes[WN_FLOW_UP] + traffic.flow_bytes[WN_FLOW_DOWN];
}

static uint64_t veto_bytes(int ranks)
{
    return (ranks - 1) * sizeof(wn_record_t);
}

START_TEST(disjoint_data_stays_direct)
{
    contest_t sent = contest(_i, floats(COUNT, TRIAL_DISJOINT, 0));

    ck_assert_uint_eq(forest_bytes(sent.trial), 0);
    ck_assert_uint_lt(sent.trial.bytes, sent.forest.bytes);
}
END_TEST

START_TEST(dense_data_is_vetoed_at_once)
{
    contest_t sent = contest(_i, floats(COUNT, TRIAL_DENSE, 0));

    ck_assert_uint_eq(sent.trial.flow_bytes[WN_FLOW_ACROSS], veto_bytes(_i));
    ck_assert_uint_le(sent.trial.bytes, sent.forest.bytes + sent.forest.bytes / 500);
}
END_TEST

/* The call must change course, and send each peer at most @waste more than the forest does. */
static void expect_change(int ranks, trial_call_t call, size_t waste)
{
    contest_t sent = contest(ranks, call);

    ck_assert_uint_gt(sent.trial.flow_bytes[WN_FLOW_ACROSS], veto_bytes(ranks));
    ck_assert_uint_gt(forest_bytes(sent.trial), sent.forest.bytes / 2);
    ck_assert_uint_le(sent.trial.bytes, sent.forest.bytes + (ranks - 1) * waste);
}

/* An exchange to the end would send each peer 256 KiB. */
START_TEST(overlapping_data_goes_over)
{
    expect_change(_i, floats(4 * (size_t)COUNT, TRIAL_SHARED, 0), 80 * WN_KIB);
}
END_TEST

START_TEST(one_heavy_rank_goes_over)
{
    expect_change(_i, floats(4 * (size_t)COUNT, TRIAL_ONE_HEAVY, 0), 96 * WN_KIB);
}
END_TEST

START_TEST(a_dense_tail_goes_over)
{
    expect_change(_i, floats(3 * (size_t)COUNT, TRIAL_DISJOINT, 2 * (size_t)COUNT), 256 * WN_KIB);
}
END_TEST

START_TEST(the_last_span_is_vetoed)
{
    trial_call_t call = floats(2 * (size_t)SHORTEST_SPAN, TRIAL_EMPTY, SHORTEST_SPAN);
    sim_traffic_t sent = contest(_i, call).trial;

    /* An empty piece is a bare record, like the veto that follows it. */
    ck_assert_uint_le(sent.flow_bytes[WN_FLOW_ACROSS], 2 * veto_bytes(_i));
    ck_assert_uint_ge(sent.flow_bytes[WN_FLOW_UP], SHORTEST_SPAN * sizeof(float));
}
END_TEST

/* The last whole span shows the loss. What is left for the forest is nothing, or a part line. */
START_TEST(the_trial_ends_with_the_last_whole_span)
{
    trial_call_t call = floats((size_t)_i * LONGEST_SPAN, TRIAL_EMPTY, LONGEST_SPAN);

    ck_assert_uint_eq(forest_bytes(contest(_i, call).trial), 0);

    call.count += 3;
    call.dense_tail += 3;
    uint64_t up = contest(_i, call).trial.flow_bytes[WN_FLOW_UP];
    ck_assert_uint_gt(up, 0);
    ck_assert_uint_le(up, 2 * (size_t)WN_LINE_BYTES);
}
END_TEST

START_TEST(the_previous_call_has_no_say)
{
    const trial_call_t sparse = floats(COUNT / 4, TRIAL_DISJOINT, 0);
    const trial_call_t dense = floats(COUNT / 4, TRIAL_DENSE, 0);
    const trial_call_t calls[] = {dense, sparse, dense};

    ck_assert_uint_eq(forest_bytes(run_flat(_i, calls, 2).traffic), 0);
    ck_assert_uint_eq(run_flat(_i, calls + 1, 2).traffic.flow_bytes[WN_FLOW_ACROSS],
                      veto_bytes(_i));
}
END_TEST

START_TEST(mismatches_during_a_trial_harm_nothing)
{
    static const trial_data_t kinds[] = {TRIAL_DISJOINT, TRIAL_SHARED, TRIAL_DENSE};

    for (size_t i = 0; i < WN_COUNT_OF(kinds); i++) {
        const trial_call_t good = floats(COUNT / 4, kinds[i], COUNT / 16);
        trial_call_t calls[] = {good, good, good, good};

        calls[0].dissent = TRIAL_OTHER_COUNT;
        calls[0].other_count = good.count / 2;
        calls[2].dissent = TRIAL_OTHER_TYPE;
        calls[2].dissenter = _i - 1;
        run_flat(_i, calls, WN_COUNT_OF(calls));
    }
}
END_TEST

/* The index is a seed. Calls in a row change course at random spans. */
START_TEST(random_changes_of_course)
{
    uint64_t random = _i;
    int ranks = RANKS_MIN + _i % (WN_PLAN_RADIX - RANKS_MIN + 1);
    trial_call_t calls[3];

    for (size_t i = 0; i < WN_COUNT_OF(calls); i++) {
        size_t count = 1 + unit_below(&random, COUNT >> unit_below(&random, 6));
        size_t tail = unit_below(&random, count) >> unit_below(&random, 6);

        calls[i] = floats(count, unit_below(&random, TRIAL_DATA_COUNT), tail);
        calls[i].dissent = unit_below(&random, 8) == 0 ? TRIAL_OTHER_TYPE : TRIAL_AGREE;
        calls[i].dissenter = (int)unit_below(&random, ranks);
    }
    trial_run((trial_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, _i}, calls, WN_COUNT_OF(calls));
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
    /* Three would exchange that span, which is only half of the input. */
    tcase_add_loop_test(choice, the_last_span_is_vetoed, RANKS_MIN + 1, end);
    tcase_add_loop_test(choice, the_trial_ends_with_the_last_whole_span, RANKS_MIN, end);
    tcase_add_loop_test(choice, the_previous_call_has_no_say, RANKS_MIN, end);
    tcase_add_loop_test(choice, mismatches_during_a_trial_harm_nothing, RANKS_MIN, end);
    tcase_add_loop_test(random, random_changes_of_course, 0, 30);
    return suite;
}
