/* Sums of one size that turn dense and sparse again. They are integers, so whoever adds them must
 * give the oracle's bits. */
#include "mpi_tests/support/test_sum.h"

enum { COUNT = 100000 };

static void repeat(int calls, size_t count, oracle_pattern_t pattern)
{
    for (int call = 0; call < calls; call++) {
        test_sum_t sum = test_sum_make(MPI_UNSIGNED, count, pattern);

        sum.seed = call;
        sum.placement = call % TEST_SUM_PLACEMENTS;
        test_sum_run(sum);
    }
}

static void dense_then_sparse(void)
{
    repeat(8, COUNT, ORACLE_DENSE);
    repeat(4, COUNT, ORACLE_SCATTERED);
}

static void in_turn(void)
{
    for (int round = 0; round < 6; round++) {
        repeat(1, COUNT, round % 2 ? ORACLE_SCATTERED : ORACLE_DENSE);
    }
}

/* Only one rank's input is dense. Dispatch must follow the density of the result, since that is all
 * that the ranks share. */
static void one_dense_rank(void)
{
    repeat(5, COUNT, ORACLE_ONE_DENSE);
}

static void outside_the_range(void)
{
    repeat(5, COUNT / 100, ORACLE_DENSE);
}

static const test_case_t cases[] = {{"dense_then_sparse", dense_then_sparse},
                                    {"in_turn", in_turn},
                                    {"one_dense_rank", one_dense_rank},
                                    {"outside_the_range", outside_the_range},
                                    {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
