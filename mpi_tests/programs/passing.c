/* A call that Winnow passes on has the same outcome as under the real MPI alone. Needs two
 * ranks. */
#include "mpi_tests/support/harness.h"

#include <string.h>

enum { COUNT = 1000, LENGTH = 2 * COUNT };

static int error_class(int error)
{
    int result;

    MPI_Error_class(error, &result);
    return result;
}

static void compare(int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int input[LENGTH];
    int found[LENGTH] = {0};
    int expected[LENGTH] = {0};

    for (int i = 0; i < LENGTH; i++) {
        input[i] = i * (test_rank + 3) % 101;
    }
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int error = error_class(MPI_Allreduce(input, found, count, type, op, comm));
    int real_error = error_class(PMPI_Allreduce(input, expected, count, type, op, comm));
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);

    test_count(TEST_INELIGIBLE);
    test_expect(error == real_error, "the error class is %d, not %d", error, real_error);
    test_expect(memcmp(found, expected, sizeof(found)) == 0, "the result is not the real MPI's");
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
static void add_and_one(void *input, void *output, int *count, WN_UNUSED MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++) {
        ((int *)output)[i] += ((int *)input)[i] + 1;
    }
}

static void other_ops(void)
{
    MPI_Op own;

    compare(COUNT, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    compare(COUNT, MPI_INT, MPI_PROD, MPI_COMM_WORLD);
    compare(1, MPI_LONG, MPI_BAND, MPI_COMM_WORLD);
    MPI_Op_create(add_and_one, true, &own);
    compare(COUNT, MPI_INT, own, MPI_COMM_WORLD);
    MPI_Op_free(&own);
}

/* The results are compared by value, since a long double has padding. */
static void sum_long_doubles(MPI_Datatype type, int count)
{
    long double values[LENGTH];
    int wrong = 0;

    for (int i = 0; i < LENGTH; i++) {
        values[i] = i + 0.5L;
    }
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, MPI_SUM, MPI_COMM_WORLD);
    test_count(TEST_INELIGIBLE);
    for (int i = 0; i < LENGTH; i++) {
        wrong += values[i] != (i + 0.5L) * test_ranks;
    }
    test_expect(wrong == 0, "%d long doubles are wrong", wrong);
}

static void other_types(void)
{
    MPI_Datatype strided;

    sum_long_doubles(MPI_LONG_DOUBLE, LENGTH);
    sum_long_doubles(MPI_C_LONG_DOUBLE_COMPLEX, COUNT);
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    compare(1, strided, MPI_SUM, MPI_COMM_WORLD);
    MPI_Type_free(&strided);
}

static void intercommunicator(void)
{
    MPI_Comm half;
    MPI_Comm bridge;

    MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - test_rank % 2, 0, &bridge);
    compare(COUNT, MPI_INT, MPI_SUM, bridge);
    compare(1, MPI_INT, MPI_SUM, bridge);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

/* Debian's MPICH does not check the count, and crashes. */
#ifdef OPEN_MPI
static void negative_count(void)
{
    compare(-1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}
#endif

static const test_case_t cases[] = {
    {"other_ops", other_ops},
    {"other_types", other_types},
    {"intercommunicator", intercommunicator},
#ifdef OPEN_MPI
    {"negative_count", negative_count},
#endif
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
