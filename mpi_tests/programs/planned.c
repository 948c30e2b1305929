/* Sums under a plan file. */
#include "mpi_tests/support/test_sum.h"

#include <stdio.h>

/* Prints which ranks were added to each other first: those whose 2^30 and -2^30 cancel before a 1
 * from any third rank can be lost in them. */
static void order(void)
{
    for (int other = 1; other < test_ranks; other++) {
        float value = test_rank == 0 ? 0x1p30F : test_rank == other ? -0x1p30F : 1;

        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        test_count(TEST_ELIGIBLE);
        if (test_rank == 0 && value == (float)(test_ranks - 2)) {
            printf("first with %d\n", other);
        }
    }
}

static void sum_on(MPI_Comm comm, size_t count, oracle_pattern_t pattern)
{
    test_sum_t sum = test_sum_make(MPI_UNSIGNED, count, pattern);

    sum.comm = comm;
    sum.placement = TEST_SUM_MIXED;
    test_sum_run(sum);
}

static void dense(void)
{
    sum_on(MPI_COMM_WORLD, 1 << 20, ORACLE_DENSE);
}

static void sizes(void)
{
    for (size_t count = 1; count < 1000000; count = count * 7 + 4) {
        sum_on(MPI_COMM_WORLD, count, ORACLE_DENSE);
        sum_on(MPI_COMM_WORLD, count, ORACLE_RUNS);
    }
}

static void subsets(void)
{
    for (int colours = 2; colours <= 3; colours++) {
        MPI_Comm part;

        MPI_Comm_split(MPI_COMM_WORLD, test_rank % colours, -test_rank, &part);
        sum_on(part, 100003, ORACLE_PATCHWORK);
        MPI_Comm_free(&part);
    }
}

static const test_case_t cases[] = {
    {"order", order}, {"dense", dense}, {"sizes", sizes}, {"subsets", subsets}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
