/* Sums on every kind of intracommunicator, and from any thread. */
#include "mpi_tests/support/test_sum.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 8 };

typedef struct {
    pthread_t thread;
    MPI_Comm comm;
    int index;
} worker_t;

static void sum_on(MPI_Comm comm, int seed)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, 70001 + (size_t)seed, ORACLE_PATCHWORK);

    sum.comm = comm;
    sum.seed = (uint64_t)seed;
    sum.placement = seed % TEST_SUM_PLACEMENTS;
    test_sum_run(sum);
}

static void self(void)
{
    sum_on(MPI_COMM_SELF, 0);
}

/* A duplicate must not share the state of its parent, which is freed first. */
static void duplicates(void)
{
    MPI_Comm parent;
    MPI_Comm child;

    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    sum_on(parent, 1);
    MPI_Comm_dup(parent, &child);
    sum_on(child, 2);
    sum_on(MPI_COMM_WORLD, 3);
    sum_on(parent, 4);
    MPI_Comm_free(&parent);
    sum_on(child, 5);
    MPI_Comm_free(&child);
}

/* The MPI probably reuses the handle of the freed communicator, whose members and order were
 * different. */
static void splits(void)
{
    for (int round = 0; round < 4; round++) {
        MPI_Comm part;

        MPI_Comm_split(MPI_COMM_WORLD, test_rank % (round % 2 + 1),
                       round < 2 ? -test_rank : test_rank, &part);
        sum_on(part, round);
        sum_on(MPI_COMM_WORLD, round);
        MPI_Comm_free(&part);
    }
}

/* The last rank never sees this communicator, and the others never free it. */
static void left_for_finalize(void)
{
    bool absent = test_rank == test_ranks - 1;
    MPI_Comm rest;

    MPI_Comm_split(MPI_COMM_WORLD, absent ? MPI_UNDEFINED : 0, 0, &rest);
    if (!absent) {
        sum_on(rest, 0);
    }
}

/* Ranks enter the communicators in different orders, for set-up too. */
static void *work(void *argument)
{
    worker_t *worker = argument;

    test_sleep_ms((worker->index + test_rank) % THREADS * 20);
    for (int round = 0; round < ROUNDS; round++) {
        sum_on(worker->comm, worker->index * ROUNDS + round);
    }
    return NULL;
}

static void threads(void)
{
    worker_t workers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i].index = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    }
    for (int i = 0; i < THREADS; i++) {
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            test_abort("cannot start a thread");
        }
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_free(&workers[i].comm);
    }
}

/* Threads go first, so that they also race for the set-up of the process. */
static const test_case_t cases[] = {
    {"threads", threads},
    {"self", self},
    {"duplicates", duplicates},
    {"splits", splits},
    {"left_for_finalize", left_for_finalize},
    {0},
};

const test_program_t test_program = {MPI_THREAD_MULTIPLE, cases};
