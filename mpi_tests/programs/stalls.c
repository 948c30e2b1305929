/* The last rank keeps the others waiting. */
#include "mpi_tests/support/test_sum.h"

enum { COUNT = 100003, LATE_MS = 2200 };

static bool is_last(void)
{
    return test_rank == test_ranks - 1;
}

static void sum_on(MPI_Comm comm)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, COUNT, ORACLE_DENSE);

    sum.comm = comm;
    test_sum_run(sum);
}

static void one_sum(void)
{
    sum_on(MPI_COMM_WORLD);
}

static void late(void)
{
    test_sleep_ms(is_last() ? LATE_MS : 0);
    one_sum();
}

static void late_in_reverse(void)
{
    MPI_Comm comm;

    MPI_Comm_split(MPI_COMM_WORLD, 0, -test_rank, &comm);
    MPI_Comm_set_name(comm, "the reverse");
    test_sleep_ms(is_last() ? LATE_MS : 0);
    sum_on(comm);
    MPI_Comm_free(&comm);
}

/* Winnow's probes for the late rank must not match the program's receive. */
static void late_with_a_receive(void)
{
    MPI_Request request;
    int value = -1;

    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    late();
    MPI_Send(&test_rank, 1, MPI_INT, test_rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    test_expect(value == test_rank, "a message of Winnow's was received");
}

static int try_sum(test_sum_t *sum, int count)
{
    return MPI_Allreduce(sum->input, sum->receive.data, count, MPI_FLOAT, MPI_SUM, sum->comm);
}

/* The other ranks time out, and the last rank gets the error when it arrives. After that, only a
 * new communicator works. */
static void too_late(void)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, COUNT, ORACLE_DENSE);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_sum_prepare(&sum);
    test_sleep_ms(is_last() ? LATE_MS : 0);
    test_expect(try_sum(&sum, COUNT) != MPI_SUCCESS, "the call that was given up has succeeded");
    PMPI_Barrier(MPI_COMM_WORLD);
    test_expect(try_sum(&sum, COUNT) != MPI_SUCCESS, "the call after it has succeeded");
    MPI_Comm_dup(MPI_COMM_WORLD, &sum.comm);
    test_sum_call(&sum);
    test_sum_check(&sum);
    test_sum_release(&sum);
    MPI_Comm_free(&sum.comm);
}

/* The last rank's call is passed on, and waits in the real MPI until the job is aborted. */
static void too_small(void)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, COUNT, ORACLE_DENSE);

    test_sum_prepare(&sum);
    try_sum(&sum, is_last() ? 10 : COUNT);
    test_abort("the call has returned");
}

static const test_case_t cases[] = {
    {"sum", one_sum},
    {"late", late},
    {"late_in_reverse", late_in_reverse},
    {"late_with_a_receive", late_with_a_receive},
    {"too_late", too_late},
    {"too_small", too_small},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
