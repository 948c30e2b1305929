/* What a rank's costs do as the cluster grows. scale_report.c prints the larger cases. */
#include "base/util.h"
#include "unit_tests/agg/support/scale.h"
#include "unit_tests/unit.h"

enum { BYTES = 256 * 1024 };

static scale_result_t run(int ranks, int ranks_a_host, scale_data_t data)
{
    scale_result_t result = scale_run((scale_case_t){ranks, ranks_a_host, data, BYTES});

    ck_assert_msg(result.is_right, "%d ranks, %d a host: wrong sums", ranks, ranks_a_host);
    return result;
}

/* Squaring the number of ranks doubles its logarithm. */
START_TEST(costs_grow_with_the_logarithm)
{
    static const struct {
        int few, many, ranks_a_host;
    } cases[] = {{12, 144, 1}, {16, 256, 8}, {11, 127, 1}};
    scale_result_t few = run(cases[_i].few, cases[_i].ranks_a_host, SCALE_DENSE);
    scale_result_t many = run(cases[_i].many, cases[_i].ranks_a_host, SCALE_DENSE);

    ck_assert_double_le(many.peers.worst, 3 * few.peers.worst);
    ck_assert_double_le(many.heap.worst, 3 * few.heap.worst);
    ck_assert_double_le(many.memory.worst, 3 * few.memory.worst);
    ck_assert_double_le(many.sent.mean, 2.1 * BYTES);
}
END_TEST

START_TEST(many_ranks_send_little_of_sparse_data)
{
    scale_result_t result = run(128, 8, SCALE_SAME);

    ck_assert_double_le(result.sent.mean, BYTES / 20.0);
    ck_assert_double_le(result.peers.worst, 7 * result.levels);
    ck_assert_int_eq(result.levels, 3);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("scale");
    TCase *tcase = unit_case(suite, "costs");

    tcase_add_loop_test(tcase, costs_grow_with_the_logarithm, 0, 3);
    tcase_add_test(tcase, many_ranks_send_little_of_sparse_data);
    return suite;
}
