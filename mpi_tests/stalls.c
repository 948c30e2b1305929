/* The last rank is late for a sum. */
#include "mpi_tests/support/trial.h"

#include <stdio.h>
#include <time.h>

enum { COUNT = 100003, LATE_MS = 2200 };

static bool is_last(void)
{
    return test_rank == test_ranks - 1;
}

static void sum(void)
{
    trial_run(trial_make(MPI_FLOAT, COUNT, ORACLE_DENSE));
}

static void late_for_the_first(void)
{
    test_sleep_ms(is_last() ? LATE_MS : 0);
    sum();
}

static void late(void)
{
    sum();

    clock_t start = clock();
    late_for_the_first();
    if (test_rank == 0)
        printf("%.2f s of processor time\n", (double)(clock() - start) / CLOCKS_PER_SEC);
}

/* The others give up; the last rank finds that out when it comes; and only a new communicator
 * works. */
static void too_late(void)
{
    trial_t trial = trial_make(MPI_FLOAT, COUNT, ORACLE_DENSE);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    sum();
    trial_prepare(&trial);
    test_sleep_ms(is_last() ? LATE_MS : 0);

    int error =
        MPI_Allreduce(trial.input, trial.receive.data, COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    test_expect(error != MPI_SUCCESS, "the call that was given up has succeeded");
    PMPI_Barrier(MPI_COMM_WORLD);
    error =
        MPI_Allreduce(trial.input, trial.receive.data, COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    test_expect(error != MPI_SUCCESS, "the call after it has succeeded");
    MPI_Comm_dup(MPI_COMM_WORLD, &trial.comm);
    trial_call(&trial);
    trial_check(&trial);
    trial_release(&trial);
    MPI_Comm_free(&trial.comm);
}

static const test_case_t cases[] = {
    {"late", late}, {"late_for_the_first", late_for_the_first}, {"too_late", too_late}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
