/* Prints a digest of each rank's sum, to be compared across ranks, runs and transports. */
#include "mpi_tests/support/test_sum.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* The process id makes the order of arrival, the alignment and the placement vary. */
static void digest(void)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, 500009, ORACLE_PATCHWORK);
    int chance = getpid();
    uint64_t hash = 0;

    sum.slack = chance % 7;
    sum.placement = chance % 2 ? TEST_SUM_IN_PLACE : TEST_SUM_OUT_OF_PLACE;
    test_sum_run(sum);

    test_sum_prepare(&sum);
    test_sleep_ms(chance % 5 * 10);
    test_sum_call(&sum);
    for (size_t i = 0; i < sum.receive.size; i++) {
        hash = hash * 1000003 + sum.receive.data[i];
    }
    printf("digest %016" PRIx64 "\n", hash);
    test_sum_check(&sum);
    test_sum_release(&sum);
}

static const test_case_t cases[] = {{"digest", digest}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
