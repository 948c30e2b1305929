/* The first MPI calls that a rank without the preload may make, while the other ranks still wait
 * for it in MPI_Init. */
#include "mpi_tests/support/test_sum.h"

/* The sum is large enough to be offloaded by default. It is of integers, so the real MPI gives the
 * same bits. */
static void one_sum(void)
{
    test_sum_run(test_sum_make(MPI_INT, 100003, ORACLE_RUNS));
}

/* An MPI may agree on a new context id with a non-blocking allreduce, which must not match the one
 * in Winnow's check at Init. */
static void duplicate(void)
{
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_free(&comm);
}

static void finalize(void)
{
}

static const test_case_t cases[] = {
    {"sum", one_sum}, {"duplicate", duplicate}, {"finalize", finalize}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
