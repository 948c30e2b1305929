/* Calls that show what observing does, and what it leaves out of its forecast. */
#include "mpi_tests/support/test_sum.h"

#include <math.h>

/* The real MPI keeps -0.0 and Winnow gives +0, so the result shows which of them added. */
static void negative_zeros(void)
{
    enum { COUNT = 1024 };
    float values[COUNT];
    int kept = 0;

    for (int i = 0; i < COUNT; i++) {
        values[i] = -0.0F;
    }
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    test_count(TEST_ELIGIBLE);
    for (int i = 0; i < COUNT; i++) {
        kept += values[i] == 0 && signbit(values[i]);
    }
    test_expect(kept == COUNT, "only %d sums are -0.0", kept);
}

/* An in-place sum overwrites its input, so the input must be measured before the call. */
static void sparse_in_place(void)
{
    test_sum_t sum = test_sum_make(MPI_INT32_T, WN_MIB, ORACLE_RUNS);

    sum.placement = TEST_SUM_IN_PLACE;
    test_sum_run(sum);
}

static void alone(void)
{
    test_sum_t sum = test_sum_make(MPI_INT32_T, 100003, ORACLE_RUNS);

    sum.comm = MPI_COMM_SELF;
    test_sum_run(sum);
}

/* Needs two ranks. Over the intercommunicator, each gets the other's input. */
static void between_groups(void)
{
    enum { COUNT = 100003 };
    static int input[COUNT];
    static int result[COUNT];
    MPI_Comm bridge;

    input[0] = test_rank + 1;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - test_rank, 0, &bridge);
    MPI_Allreduce(input, result, COUNT, MPI_INT, MPI_SUM, bridge);
    test_count(TEST_INELIGIBLE);
    test_expect(result[0] == 2 - test_rank, "the other group's sum is not %d", result[0]);
    MPI_Comm_free(&bridge);
}

/* More calls than are sampled. The last rank is late for each. */
static void late_reduces(void)
{
    enum { COUNT = 1 << 20, CALLS = 10 };
    static float input[COUNT] = {1};
    static float result[COUNT];

    for (int i = 0; i < CALLS; i++) {
        test_sleep_ms(test_rank == test_ranks - 1 ? 100 : 0);
        MPI_Reduce(input, result, COUNT, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
        test_expect(test_rank != 0 || result[0] == (float)test_ranks, "a wrong sum");
    }
}

/* The test kills the job, once the report shows the sum. */
static void never_ends(void)
{
    sparse_in_place();
    test_sleep_ms(30000);
}

static const test_case_t cases[] = {
    {"negative_zeros", negative_zeros},
    {"sparse_in_place", sparse_in_place},
    {"alone", alone},
    {"between_groups", between_groups},
    {"late_reduces", late_reduces},
    {"never_ends", never_ends},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
