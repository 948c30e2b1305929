/* Sets up one communicator after another, while rank TEST_VICTIM fails at one new place in each. */
#include "mpi_tests/injection/injector.h"
#include "mpi_tests/support/test_sum.h"

#include "include/winnow_types.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { OFFLOADED, PASSED_ON, REFUSED } outcome_t;

static uint64_t calls_offloaded(void)
{
    uint64_t (*counter)(winnow_counter_t) = dlsym(RTLD_DEFAULT, "winnow_counter");

    if (counter == NULL) {
        test_abort("Winnow is not loaded");
    }
    return counter(WINNOW_CALLS_OFFLOADED);
}

/* Integers, so that the real MPI's sum is the oracle's too. */
static outcome_t try_sum(MPI_Comm comm)
{
    test_sum_t sum = test_sum_make(MPI_INT, 20011, ORACLE_RUNS);
    uint64_t before = calls_offloaded();

    sum.comm = comm;
    test_sum_prepare(&sum);

    int error = MPI_Allreduce(sum.input, sum.receive.data, (int)sum.count, MPI_INT, MPI_SUM, comm);
    if (error == MPI_SUCCESS) {
        test_sum_check(&sum);
    }
    test_sum_release(&sum);
    return error != MPI_SUCCESS ? REFUSED : calls_offloaded() > before ? OFFLOADED : PASSED_ON;
}

static void expect_agreement(outcome_t outcome)
{
    int range[] = {(int)outcome, -(int)outcome};

    PMPI_Allreduce(MPI_IN_PLACE, range, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    test_expect(range[0] == -range[1], "the ranks took different paths");
}

/* False if there was no new place to fail at. */
static bool fail_once(int victim)
{
    static const char *const names[] = {"offloaded", "passed on", "refused"};
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    if (test_rank == victim) {
        injector_arm();
    }

    outcome_t outcome = try_sum(comm);
    const char *function = injector_disarm();
    int has_failed = function != NULL;

    if (has_failed) {
        printf("%s fails: %s\n", function, names[outcome]);
    } else if (test_rank == victim) {
        printf("nothing new: %s\n", names[outcome]);
    }
    fflush(stdout);
    expect_agreement(outcome);
    expect_agreement(try_sum(comm));
    MPI_Comm_free(&comm);
    PMPI_Bcast(&has_failed, 1, MPI_INT, victim, MPI_COMM_WORLD);
    return has_failed;
}

static void fail_in_turn(void)
{
    const char *victim = getenv("TEST_VICTIM");

    if (victim == NULL) {
        test_abort("TEST_VICTIM is not set");
    }
    while (fail_once((int)strtol(victim, NULL, 10))) {
    }
}

const test_program_t test_program = {MPI_THREAD_SINGLE,
                                     (const test_case_t[]){{"fail_in_turn", fail_in_turn}, {0}}};
