/* Single sums of known size, on integers so that they are right with or without Winnow. */
#include "mpi_tests/support/test_sum.h"

static void one_sum(size_t bytes, oracle_pattern_t pattern)
{
    test_sum_run(test_sum_make(MPI_INT32_T, bytes / sizeof(int32_t), pattern));
}

static void just_under_4k(void)
{
    one_sum(4 * WN_KIB - sizeof(int32_t), ORACLE_DENSE);
}

static void exactly_4k(void)
{
    one_sum(4 * WN_KIB, ORACLE_DENSE);
}

static void sparse_4m(void)
{
    one_sum(4 * WN_MIB, ORACLE_SCATTERED);
}

static void dense_4m(void)
{
    one_sum(4 * WN_MIB, ORACLE_DENSE);
}

static const test_case_t cases[] = {
    {"just_under_4k", just_under_4k},
    {"exactly_4k", exactly_4k},
    {"sparse_4m", sparse_4m},
    {"dense_4m", dense_4m},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
