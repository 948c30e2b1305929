/* A call that cannot be done fails on every rank, through the communicator's error handler. */
#include "mpi_tests/support/test_sum.h"

static int errors_handled;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
static void note_error(WN_UNUSED MPI_Comm *comm, WN_UNUSED int *error, ...)
{
    errors_handled++;
}

/* MPI_COMM_WORLD keeps its fatal handler, so an error raised there ends the job. */
static MPI_Comm create_watched_comm(void)
{
    MPI_Errhandler handler;
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    return comm;
}

static void expect_refusal(MPI_Comm comm, MPI_Datatype type, size_t count)
{
    test_sum_t sum = test_sum_make(type, count, ORACLE_PATCHWORK);

    sum.comm = comm;
    test_sum_prepare(&sum);
    errors_handled = 0;
    int error = MPI_Allreduce(sum.input, sum.receive.data, (int)count, type, MPI_SUM, comm);

    test_count(TEST_REFUSED);
    test_expect(error != MPI_SUCCESS, "%zu x %s succeeded", count, sum.type->name);
    test_expect(errors_handled == 1, "the handler ran %d times", errors_handled);
    test_sum_release(&sum);
}

static void expect_usable(MPI_Comm comm)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, 100003, ORACLE_PATCHWORK);

    sum.comm = comm;
    test_sum_run(sum);
}

/* First rank 0 disagrees with the others, and then the last rank does. */
static void mismatches(void)
{
    const struct {
        MPI_Datatype type;
        size_t count;
    } pairs[][2] = {
        {{MPI_FLOAT, 1000}, {MPI_FLOAT, 1001}},     {{MPI_FLOAT, 1000}, {MPI_FLOAT, 0}},
        {{MPI_FLOAT, 10}, {MPI_FLOAT, 1000003}},    {{MPI_FLOAT, 1000003}, {MPI_FLOAT, 300007}},
        {{MPI_FLOAT, 200003}, {MPI_INT, 200003}},   {{MPI_FLOAT, 200003}, {MPI_DOUBLE, 200003}},
        {{MPI_INT32_T, 2000}, {MPI_INT64_T, 1000}},
    };
    MPI_Comm comm = create_watched_comm();

    for (size_t i = 0; i < 2 * WN_COUNT_OF(pairs); i++) {
        bool odd = test_rank == (i % 2 ? test_ranks - 1 : 0);

        expect_refusal(comm, pairs[i / 2][odd].type, pairs[i / 2][odd].count);
        expect_usable(comm);
    }
    MPI_Comm_free(&comm);
}

/* This case needs a job in which set-up fails. The second call must fail like the first. */
static void no_offload(void)
{
    MPI_Comm comm = create_watched_comm();

    expect_refusal(comm, MPI_FLOAT, 1000);
    expect_refusal(comm, MPI_FLOAT, 1000);
    MPI_Comm_free(&comm);
}

static const test_case_t cases[] = {{"mismatches", mismatches}, {"no_offload", no_offload}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
