/* Sums through aggregators. Every run is held against the oracle, which knows nothing of them. */
#include "unit_tests/agg/trial.h"
#include "unit_tests/unit.h"

enum { CALLS = 5, RANKS_MAX = 23, COUNT = WN_MIB / sizeof(float) };

static trial_call_t floats(size_t count, trial_data_t data, wn_aid_t aid)
{
    return (trial_call_t){
        .type = WN_TYPE_FLOAT32, .count = count, .data = data, .place = TRIAL_MIXED, .aid = aid};
}

static trial_shape_t flat(int ranks)
{
    return (trial_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, ranks};
}

static uint64_t seat_bytes(const trial_t *trial, size_t seat)
{
    return sim_network_traffic(trial->cluster.aid->network, trial->shape.ranks + (int)seat)->bytes;
}

static void make_random_calls(trial_t *trial, uint64_t *random)
{
    trial_call_t calls[CALLS];

    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = trial_call_random(random, trial->shape.ranks, 2 * WN_MIB / trial->shape.ranks);
        calls[i].aid = unit_below(random, 8) == 0 ? WN_AID_NONE : 1 + unit_below(random, 2);
        calls[i].dense_tail = unit_below(random, 3) == 0 ? calls[i].count / 3 : 0;
    }
    trial->cluster.aid->is_shared = unit_below(random, 2) == 0;
    trial_make(trial, calls, CALLS);
}

/* The index is a seed. Half-way, the aggregators give way to another number of them. */
START_TEST(random_calls)
{
    uint64_t random = _i;
    trial_shape_t shape = trial_shape_random(&random, 2 + _i % (RANKS_MAX - 1));
    trial_t trial;

    trial_open_aided(&trial, shape, 1 + unit_below(&random, 3));
    make_random_calls(&trial, &random);
    ck_assert_int_eq(
        sim_cluster_attach(&trial.cluster, 1 + unit_below(&random, WN_AGGREGATORS_MAX)), WN_OK);
    make_random_calls(&trial, &random);
    trial_close(&trial);
}
END_TEST

/* The index is a layout. */
START_TEST(the_bits_are_those_of_the_ranks_alone)
{
    trial_shape_t shape = {_i == SIM_UNEVEN ? 10 : 11, _i, 4, _i};
    trial_call_t calls[] = {floats(COUNT / 8, TRIAL_DENSE, WN_AID_NONE),
                            floats(COUNT / 8, TRIAL_AWKWARD, WN_AID_NONE)};
    trial_t trial;

    calls[1].type = WN_TYPE_BFLOAT16;

    uint64_t alone = trial_run(shape, calls, WN_COUNT_OF(calls)).digest;
    calls[0].aid = WN_AID_DENSE;
    calls[1].aid = WN_AID_SPARSE;
    trial_open_aided(&trial, shape, 2);
    ck_assert_uint_eq(trial_make(&trial, calls, WN_COUNT_OF(calls)).digest, alone);
    ck_assert_uint_gt(seat_bytes(&trial, 0), COUNT / 16);
    trial_close(&trial);
}
END_TEST

/* The index is a layout. Most of these calls have no span for most aggregators. */
START_TEST(tiny_and_empty_calls)
{
    static const size_t counts[] = {0, 1, 0, 15, 16, 17, 1024, 1025, 0, 3 * 1024 + 5, 1};
    trial_call_t calls[WN_COUNT_OF(counts)];
    trial_t trial;

    for (size_t i = 0; i < WN_COUNT_OF(counts); i++) {
        calls[i] = floats(counts[i], TRIAL_DENSE, WN_AID_DENSE);
    }
    trial_open_aided(&trial, (trial_shape_t){6, _i, WN_PLAN_RADIX, _i}, 1 + 3 * _i);
    trial_make(&trial, calls, WN_COUNT_OF(calls));
    trial_close(&trial);
}
END_TEST

/* The index is a layout. Short spans make a buffer of more than twice the window affordable. */
START_TEST(buffers_longer_than_the_window)
{
    static const wn_class_t class = {SIZE_MAX, WN_WIRE_SPAN_MIN, NULL};
    trial_shape_t shape = {_i == SIM_FLAT ? 3 : 5, _i, WN_PLAN_RADIX, _i};
    trial_call_t call = floats(9 * (size_t)COUNT + 3, TRIAL_SHARED, WN_AID_SPARSE);
    wn_plan_t plan = trial_plan(shape);
    trial_t trial;

    trial_plan_classes(&plan, &class);
    plan.may_be_aided = true;
    trial_open(&trial, shape, &plan);
    ck_assert_int_eq(sim_cluster_attach(&trial.cluster, 2), WN_OK);
    trial.cluster.aid->is_shared = true;
    trial_make(&trial, &call, 1);
    ck_assert_uint_gt(trial.parts->outcome.finished.base, WN_WINDOW_SLOTS);
    trial_close(&trial);
}
END_TEST

/* The aggregators are briefed on neither mismatch, so its data holds credits until the next call.
 */
START_TEST(mismatches_leave_no_credit_behind)
{
    const trial_call_t good = floats(COUNT, TRIAL_DENSE, WN_AID_DENSE);
    trial_call_t calls[] = {good, good, good};
    trial_t trial;

    calls[0].dissent = TRIAL_OTHER_COUNT;
    calls[0].other_count = COUNT / 2;
    calls[1].dissent = TRIAL_OTHER_TYPE;
    calls[1].dissenter = 2;
    trial_open_aided(&trial, (trial_shape_t){3, SIM_ONE_HOST, WN_PLAN_RADIX, _i}, _i);
    trial_make(&trial, calls, WN_COUNT_OF(calls));
    ck_assert_uint_eq(trial.cluster.aid->seat[0].aggregator.calls, 1);
    trial_close(&trial);
}
END_TEST

/* The index is the number of ranks. */
START_TEST(a_call_that_stays_on_trial_sends_them_nothing)
{
    const trial_call_t calls[] = {floats(COUNT, TRIAL_DISJOINT, WN_AID_SPARSE),
                                  floats(COUNT / 4, TRIAL_EMPTY, WN_AID_DENSE)};
    trial_t trial;

    trial_open_aided(&trial, flat(_i), 2);
    trial_make(&trial, calls, WN_COUNT_OF(calls));
    ck_assert_uint_eq(sim_network_events(trial.cluster.aid->network), 0);
    trial_close(&trial);
}
END_TEST

/* The index is the number of ranks. */
START_TEST(a_trial_that_ends_late_leaves_them_the_rest)
{
    trial_call_t call = floats(2 * (size_t)COUNT, TRIAL_DISJOINT, WN_AID_DENSE);
    trial_t trial;

    call.dense_tail = COUNT / 2;
    trial_open_aided(&trial, flat(_i), _i);
    trial_make(&trial, &call, 1);
    ck_assert_uint_gt(seat_bytes(&trial, 0), call.dense_tail * sizeof(float) / 2);
    ck_assert_uint_lt(seat_bytes(&trial, 0), call.dense_tail * sizeof(float) * 3 / 2);
    trial_close(&trial);
}
END_TEST

/* An exchange between two hosts already sends each value once, and they have no trial. */
START_TEST(two_hosts_of_several_ranks_keep_to_their_exchange)
{
    trial_call_t call = floats(COUNT, TRIAL_DENSE, WN_AID_DENSE);
    trial_t trial;

    trial_open_aided(&trial, (trial_shape_t){_i, SIM_BY_HOST, WN_PLAN_RADIX, _i}, 2);
    trial_make(&trial, &call, 1);
    ck_assert_uint_eq(sim_network_events(trial.cluster.aid->network), 0);
    trial_close(&trial);
}
END_TEST

START_TEST(dense_data_loads_all_links_alike)
{
    static const size_t sizes[][2] = {{3, 1}, {4, 1}, {4, 2}, {4, 3}, {4, 4}, {5, 2}, {8, 4}};
    double n = (double)sizes[_i][0];
    double k = (double)sizes[_i][1];
    trial_call_t call = floats(4 * (size_t)COUNT, TRIAL_DENSE, WN_AID_DENSE);
    trial_t trial;

    /* The share at which f + 2 (1 - f) (n - 1) / n = f n / k. */
    double share = 2 * (n - 1) / n / (n / k + 2 * (n - 1) / n - 1);
    double expected = share * n / k * (double)(call.count * sizeof(float));

    trial_open_aided(&trial, flat((int)n), (size_t)k);
    ck_assert_double_eq_tol(trial_make(&trial, &call, 1).traffic.bytes / expected, 1, 0.04);
    for (size_t seat = 0; seat < (size_t)k; seat++) {
        ck_assert_double_eq_tol(seat_bytes(&trial, seat) / expected, 1, 0.04);
    }
    trial_close(&trial);
}
END_TEST

/* Waiting for a turn is not silence. */
START_TEST(aggregators_that_are_held_back_are_not_given_up)
{
    trial_call_t call = floats(COUNT / 2, TRIAL_DENSE, WN_AID_DENSE);
    trial_t trial;

    trial_open_aided(&trial, (trial_shape_t){9, _i, WN_PLAN_RADIX, _i}, 3);
    trial.cluster.aid->held_until = 4 * (uint64_t)SIM_PATIENCE;
    trial_make(&trial, &call, 1);
    ck_assert_uint_ge(trial.cluster.aid->now, trial.cluster.aid->held_until);
    trial_close(&trial);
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
    tcase_add_loop_test(bytes, a_call_that_stays_on_trial_sends_them_nothing, 2, WN_PLAN_RADIX + 1);
    tcase_add_loop_test(bytes, a_trial_that_ends_late_leaves_them_the_rest, 3, WN_PLAN_RADIX + 1);
    tcase_add_loop_test(bytes, two_hosts_of_several_ranks_keep_to_their_exchange, 5, 9);
    tcase_add_loop_test(bytes, dense_data_loads_all_links_alike, 0, 7);
    tcase_add_loop_test(random, random_calls, 0, 4 * (RANKS_MAX - 1));
    return suite;
}
