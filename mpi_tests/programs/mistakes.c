/* What a rank may go on to while the others wait for it in MPI_Init. */
#include "mpi_tests/support/test_sum.h"

/* Large enough to be offloaded by default, and of integers, to be right either way. */
static void one_sum(void)
{
    test_sum_run(test_sum_make(MPI_INT, 100003, ORACLE_RUNS));
}

/* An MPI may agree on the new context with a non-blocking allreduce, as Winnow's check is. */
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
