/* MPI_Iallreduce, in all the ways that MPI lets a program use it. */
#include "mpi_tests/support/test_sum.h"

#include <stdio.h>

enum { COUNT = 300007, PENDING = 6 };

static void post(test_sum_t *sum, MPI_Comm comm, uint64_t seed, MPI_Request *request)
{
    *sum = test_sum_make(MPI_INT, COUNT, seed % 2 ? ORACLE_RUNS : ORACLE_DENSE);
    sum->seed = seed;
    sum->placement = seed % TEST_SUM_PLACEMENTS;
    test_sum_prepare(sum);
    MPI_Iallreduce(sum->input, sum->receive.data, COUNT, MPI_INT, MPI_SUM, comm, request);
    test_count(TEST_ELIGIBLE);
}

static void check(test_sum_t *sum)
{
    test_sum_check(sum);
    test_sum_release(sum);
}

static void one(void)
{
    MPI_Request request;
    test_sum_t sum;

    post(&sum, MPI_COMM_WORLD, 1, &request);
    test_expect(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS, "the wait has failed");
    check(&sum);
}

/* The last rank posts only once the first has returned from its post, which is also the set-up. The
 * first then blocks in a receive, until the last has the sum. */
static void waits_for_nobody(void)
{
    int last = test_ranks - 1;
    MPI_Request request;
    test_sum_t sum;

    if (test_rank == last) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    post(&sum, MPI_COMM_WORLD, 0, &request);
    if (test_rank == 0) {
        MPI_Send(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (test_rank == last) {
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    check(&sum);
}

/* The sum must arrive while the program makes no call at all. */
static void overlaps(void)
{
    static int input[COUNT];
    static volatile int result[COUNT];
    MPI_Request request;

    input[COUNT - 1] = 1;
    MPI_Iallreduce(input, (void *)result, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    test_count(TEST_ELIGIBLE);
    while (result[COUNT - 1] != test_ranks) {
        test_sleep_ms(1);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The ranks take the communicators in different orders, and free them while the sums are pending.
 */
static void many_at_once(void)
{
    MPI_Request requests[PENDING + 1];
    test_sum_t sums[PENDING];
    MPI_Comm comms[2];

    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    for (int i = 0; i < PENDING; i++) {
        int which = i ^ test_rank % 2;

        post(&sums[which], comms[which % 2], which, &requests[which]);
    }

    test_sum_t blocking = test_sum_make(MPI_INT, COUNT, ORACLE_RUNS);
    blocking.comm = comms[0];
    test_sum_run(blocking);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[PENDING]);
    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
    for (int i = 0, index; i < 2; i++) {
        MPI_Waitany(PENDING + 1, requests, &index, MPI_STATUS_IGNORE);
    }

    MPI_Status statuses[PENDING + 1];
    MPI_Waitall(PENDING + 1, requests, statuses);
    for (int i = 0; i < PENDING; i++) {
        check(&sums[i]);
    }
}

static void counts_differ(void)
{
    static int values[COUNT];
    MPI_Request request;
    int class;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Iallreduce(MPI_IN_PLACE, values, COUNT - test_rank, MPI_INT, MPI_SUM, MPI_COMM_WORLD,
                   &request);
    MPI_Error_class(MPI_Wait(&request, MPI_STATUS_IGNORE), &class);
    test_count(TEST_REFUSED);
    test_expect(class != MPI_SUCCESS, "the wait has succeeded");
}

static void thread_level(void)
{
    int level;

    MPI_Query_thread(&level);
    printf("multiple: %d\n", level == MPI_THREAD_MULTIPLE);
}

static const test_case_t cases[] = {
    {"waits_for_nobody", waits_for_nobody},
    {"one", one},
    {"overlaps", overlaps},
    {"many_at_once", many_at_once},
    {"counts_differ", counts_differ},
    {"thread_level", thread_level},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
