/* Weights, size classes and aggregators change who adds, and neither the bits nor whom a rank must
 * know. The loop tests' index is a seed. */
#include "unit_tests/agg/trial.h"
#include "unit_tests/unit.h"

enum { RANKS_MAX = 40, CALLS = 6 };

static wn_plan_t plan_random(trial_shape_t shape, uint64_t *random)
{
    wn_plan_t plan = trial_plan(shape);

    trial_plan_classes_random(&plan, random);
    return plan;
}

START_TEST(weights_and_classes_keep_the_bits)
{
    uint64_t random = _i;
    trial_shape_t shape = trial_shape_random(&random, 2 + _i % 20);
    wn_plan_t plan = plan_random(shape, &random);
    trial_call_t calls[CALLS];
    trial_t trial;

    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = trial_call_random(&random, shape.ranks, 2 * WN_MIB / shape.ranks);
    }

    uint64_t plain = trial_run(shape, calls, CALLS).digest;
    plan.may_be_aided = _i % 3 != 0;
    trial_open(&trial, shape, &plan);
    if (plan.may_be_aided) {
        ck_assert_int_eq(sim_cluster_attach(&trial.cluster, 1 + unit_below(&random, 6)), WN_OK);
        for (size_t i = 0; i < CALLS; i++) {
            calls[i].aid = unit_below(&random, WN_AID_COUNT);
        }
    }
    ck_assert_uint_eq(trial_make(&trial, calls, CALLS).digest, plain);
    trial_close(&trial);
}
END_TEST

static void expect_same_ranks(const wn_schedule_t *plain, const wn_schedule_t *aided, size_t seats)
{
    ck_assert_uint_eq(aided->neighbour_count, plain->neighbour_count + seats);
    ck_assert_mem_eq(aided->neighbours, plain->neighbours,
                     plain->neighbour_count * sizeof *plain->neighbours);
    for (size_t seat = 0; seat < seats; seat++) {
        ck_assert_int_eq(aided->neighbours[plain->neighbour_count + seat].rank,
                         plain->ranks + seat);
    }
}

START_TEST(aggregators_bring_a_rank_no_new_ranks)
{
    uint64_t random = _i;
    trial_shape_t shape = trial_shape_random(&random, 2 + _i % (RANKS_MAX - 1));
    wn_plan_t plan = _i % 2 == 0 ? trial_plan(shape) : plan_random(shape, &random);

    plan.may_be_aided = true;
    for (int rank = 0; rank < shape.ranks; rank++) {
        wn_schedule_t plain;
        wn_schedule_t aided;

        plan.aggregators = 0;
        ck_assert_int_eq(wn_schedule_init(&plain, &plan, rank), WN_OK);
        plan.aggregators = 1 + unit_below(&random, WN_AGGREGATORS_MAX);
        ck_assert_int_eq(wn_schedule_init(&aided, &plan, rank), WN_OK);
        expect_same_ranks(&plain, &aided, plan.aggregators);
        wn_schedule_cleanup(&aided);
        wn_schedule_cleanup(&plain);
    }
    wn_plan_cleanup(&plan);
}
END_TEST

/* Of the spans that no aggregator takes, the part whose root is @rank. */
static double root_share(const wn_deal_t *deal, int rank)
{
    int top = deal->plan->levels - 1;
    size_t own = 0;
    size_t all = 0;

    for (size_t span = 0; span < deal->period; span++) {
        int root = wn_deal_speaker(deal, top, 0, wn_deal_parent(deal, top, 0, span), span);

        own += root == rank;
        all += root < deal->plan->ranks;
    }
    return (double)own / (double)all;
}

/* A flat group deals in eighths of a member's turn. */
START_TEST(shares_follow_the_weights)
{
    uint64_t random = _i;
    int ranks = 3 + _i % (WN_PLAN_RADIX - 2);
    wn_plan_t plan = trial_plan((trial_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, _i});
    uint8_t weights[WN_PLAN_RADIX];
    double total = 0;
    wn_deal_t deal;

    for (int rank = 0; rank < ranks; rank++) {
        weights[rank] = _i % 5 == 0 || rank == _i % ranks ? 0 : 1 + unit_below(&random, UINT8_MAX);
        total += weights[rank];
    }
    ck_assert_int_eq(wn_deal_init(&deal, &plan, weights), WN_OK);
    if (_i % 4 < 2) {
        wn_deal_aid(&deal, 2, WN_AID_SPARSE + _i % 2);
    }
    for (int rank = 0; rank < ranks; rank++) {
        double expected = total > 0 ? weights[rank] / total : 1.0 / ranks;

        ck_assert_double_eq_tol(root_share(&deal, rank), expected,
                                expected > 0 ? 1.0 / (8 * ranks) : 1e-9);
    }
    wn_deal_cleanup(&deal);
    wn_plan_cleanup(&plan);
}
END_TEST

/* Rank 2 adds nothing in the first class and everything in the second. */
START_TEST(a_call_is_dealt_by_its_class)
{
    static uint8_t weights[][3] = {{1, 1, 0}, {0, 0, 1}};
    const wn_class_t classes[] = {{WN_MIB, 4096, weights[0]}, {SIZE_MAX, 8192, weights[1]}};
    trial_shape_t shape = {3, SIM_ONE_HOST, WN_PLAN_RADIX, _i};
    trial_call_t call = {.type = WN_TYPE_INT8, .count = WN_MIB + _i};
    wn_plan_t plan = trial_plan(shape);
    trial_t trial;

    trial_plan_classes(&plan, classes);
    trial_open(&trial, shape, &plan);
    trial_make(&trial, &call, 1);
    ck_assert_uint_eq(trial.parts->outcome.finished.cut.span_max, classes[_i].span_max);

    const uint64_t *sent = sim_network_traffic(trial.cluster.network, 2)->flow_bytes;
    ck_assert_uint_eq(sent[_i == 0 ? WN_FLOW_DOWN : WN_FLOW_UP], 0);
    ck_assert_uint_ge(sent[_i == 0 ? WN_FLOW_UP : WN_FLOW_DOWN], (1 + _i) * WN_MIB);
    trial_close(&trial);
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
