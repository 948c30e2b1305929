/* A job that holds lanes at an aggregator, until a file named "release" appears. */
#include "mpi_tests/support/harness.h"

#include <stdio.h>
#include <unistd.h>

enum { COUNT = 256 * 1024, CROWD = 65 };

static void sum_on(MPI_Comm comm)
{
    static int values[COUNT];
    int wrong = 0;

    for (int i = 0; i < COUNT; i++) {
        values[i] = i + 1;
    }
    test_count(TEST_ELIGIBLE);
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, comm);
    for (int i = 0; i < COUNT; i++) {
        wrong += values[i] != (i + 1) * test_ranks;
    }
    test_expect(wrong == 0, "%d sums are wrong", wrong);
}

static bool is_released(void)
{
    int released = access("release", F_OK) == 0;

    PMPI_Bcast(&released, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return released;
}

static void hold_lanes(int count)
{
    MPI_Comm comms[CROWD];

    for (int i = 0; i < count; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        sum_on(comms[i]);
    }
    while (!is_released()) {
        test_sleep_ms(20);
    }
    for (int i = 0; i < count; i++) {
        MPI_Comm_free(&comms[i]);
    }
}

static void hold_two(void)
{
    hold_lanes(2);
}

static void hold_crowd(void)
{
    hold_lanes(CROWD);
}

/* Writes the process id to the file "pid", so that a test can stop this rank. */
static void write_pid(void)
{
    FILE *file = fopen("pid", "w");

    if (file == NULL) {
        test_abort("cannot write the file pid");
    }
    fprintf(file, "%d\n", (int)getpid());
    fclose(file);
}

static void keep_busy(void)
{
    if (test_rank == 1) {
        write_pid();
    }
    do {
        sum_on(MPI_COMM_WORLD);
    } while (!is_released());
}

const test_program_t test_program = {
    MPI_THREAD_SINGLE,
    (const test_case_t[]){{"two", hold_two}, {"crowd", hold_crowd}, {"busy", keep_busy}, {0}},
};
