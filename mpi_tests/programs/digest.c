/* Prints a digest of each rank's sum, to be compared across ranks, runs and transports. */
#include "mpi_tests/support/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* The process id makes the order of arrival, the alignment and the placement vary. */
static void digest(void)
{
    trial_t trial = trial_make(MPI_FLOAT, 500009, ORACLE_PATCHWORK);
    int chance = getpid();
    uint64_t hash = 0;

    trial.slack = chance % 7;
    trial.placement = chance % 2 ? TRIAL_IN_PLACE : TRIAL_OUT_OF_PLACE;
    trial_run(trial);

    trial_prepare(&trial);
    test_sleep_ms(chance % 5 * 10);
    trial_call(&trial);
    for (size_t i = 0; i < trial.receive.size; i++) {
        hash = hash * 1000003 + trial.receive.data[i];
    }
    printf("digest %016" PRIx64 "\n", hash);
    trial_check(&trial);
    trial_release(&trial);
}

static const test_case_t cases[] = {{"digest", digest}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
