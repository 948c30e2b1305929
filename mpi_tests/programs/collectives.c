/* MPI_Reduce and the reduce-scatters. Each element must have the bits that an allreduce gives it.
 */
#include "mpi_tests/support/test_sum.h"
#include "mpi_tests/support/usage.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS_MAX = 32, SMALL = 1003, LARGE = 300007 };

typedef enum { REDUCE, EQUAL_BLOCKS, UNEQUAL_BLOCKS, FORMS } form_t;

/* Fills in each rank's count, and returns the first element of this rank's block. */
static size_t cut_blocks(const test_sum_t *sum, form_t form, int root, int *counts)
{
    size_t start = 0;
    int left = (int)sum->count;

    for (int rank = 0; rank < test_ranks; rank++) {
        if (form == UNEQUAL_BLOCKS) {
            counts[rank] = rank == test_ranks - 1 ? left : (rank + root) % 3 == 1 ? 0 : left / 5;
        } else {
            counts[rank] =
                form == EQUAL_BLOCKS ? (int)sum->count / test_ranks : left * (rank == root);
        }
        left -= counts[rank];
        start += rank < test_rank ? counts[rank] : 0;
    }
    return start;
}

static int call(const test_sum_t *sum, form_t form, int root, const int *counts, const void *input,
                void *result)
{
    MPI_Datatype type = sum->type->handle;

#if MPI_VERSION >= 4
    MPI_Count large[RANKS_MAX] = {0};

    for (int rank = 0; rank < test_ranks; rank++) {
        large[rank] = counts[rank];
    }
    if (sum->count % 2 == 0) {
        return form == REDUCE ? MPI_Reduce_c(input, result, (MPI_Count)sum->count, type, MPI_SUM,
                                             root, sum->comm)
               : form == EQUAL_BLOCKS
                   ? MPI_Reduce_scatter_block_c(input, result, large[0], type, MPI_SUM, sum->comm)
                   : MPI_Reduce_scatter_c(input, result, large, type, MPI_SUM, sum->comm);
    }
#endif
    return form == REDUCE
               ? MPI_Reduce(input, result, (int)sum->count, type, MPI_SUM, root, sum->comm)
           : form == EQUAL_BLOCKS
               ? MPI_Reduce_scatter_block(input, result, counts[0], type, MPI_SUM, sum->comm)
               : MPI_Reduce_scatter(input, result, counts, type, MPI_SUM, sum->comm);
}

/* The receive buffer is only as long as the block, and NULL if that is empty. */
static void run(test_sum_t sum, form_t form, int root, bool is_in_place)
{
    size_t size = sum.type->lane_size * sum.type->lanes;
    int counts[RANKS_MAX] = {0};

    sum.count -= form == EQUAL_BLOCKS ? sum.count % test_ranks : 0;
    is_in_place &= form != REDUCE || test_rank == root;
    test_sum_prepare(&sum);
    test_sum_call(&sum);
    if (getenv("TEST_NESTED_ORDER") == NULL) {
        test_sum_check(&sum);
    }

    size_t start = cut_blocks(&sum, form, root, counts) * size;
    size_t bytes = counts[test_rank] * size;
    test_buffer_t result = test_buffer_create(is_in_place ? sum.send.size : bytes, sum.slack);

    if (is_in_place) {
        memcpy(result.data, sum.send.data, sum.send.size);
    }

    int error = call(&sum, form, root, counts, is_in_place ? MPI_IN_PLACE : sum.input,
                     result.size > 0 ? result.data : NULL);
    test_count(TEST_ELIGIBLE);
    test_expect(error == MPI_SUCCESS && memcmp(result.data, sum.receive.data + start, bytes) == 0 &&
                    test_buffer_is_intact(&result),
                "%zu x %s, %s, form %d, root %d, in place %d: error %d, or a wrong block",
                sum.count, sum.type->name, oracle_pattern_name(sum.pattern), form, root,
                is_in_place, error);
    test_expect(!is_in_place ||
                    memcmp(result.data + bytes, sum.send.data + bytes, sum.send.size - bytes) == 0,
                "%zu x %s, form %d: the input beyond the block has changed", sum.count,
                sum.type->name, form);
    test_buffer_destroy(&result);
    test_sum_release(&sum);
}

static void every_type(void)
{
    for (size_t i = 0; i < oracle_type_count; i++) {
        run(test_sum_make(oracle_types[i].handle, SMALL + i, ORACLE_PATCHWORK), i % FORMS,
            (int)i % test_ranks, i % 2);
    }
}

static void every_shape(void)
{
    static const size_t counts[] = {0, 1, 40, SMALL, LARGE};
    static const oracle_pattern_t patterns[] = {ORACLE_DENSE,   ORACLE_SCATTERED,
                                                ORACLE_RUNS,    ORACLE_SIGN_BIT,
                                                ORACLE_ISLANDS, ORACLE_LONE_NANS};

    for (size_t i = 0; i < WN_COUNT_OF(counts) * FORMS * 2; i++) {
        test_sum_t sum = test_sum_make(MPI_FLOAT, counts[i % WN_COUNT_OF(counts)],
                                       patterns[i / WN_COUNT_OF(counts)]);

        sum.slack = i % 4;
        run(sum, i % FORMS, (int)(i / FORMS) % test_ranks, i % 2);
    }
}

static void large(void)
{
    for (form_t form = 0; form < FORMS; form++) {
        run(test_sum_make(MPI_INT, LARGE, ORACLE_RUNS), form, 0, false);
    }
}

static void dense(void)
{
    for (form_t form = 0; form < FORMS; form++) {
        run(test_sum_make(MPI_INT, LARGE, ORACLE_DENSE), form, 0, false);
    }
}

/* The real MPI would round these otherwise, so they are integers. */
static void small(void)
{
    for (form_t form = 0; form < FORMS; form++) {
        run(test_sum_make(MPI_INT, 10, ORACLE_DENSE), form, 0, false);
    }
}

static void expect_refused(int error, int class, const int *result, const char *what)
{
    int found;

    MPI_Error_class(error, &found);
    test_count(TEST_REFUSED);
    test_expect(found == class && result[0] == -1, "%s: error class %d, or a result", what, found);
}

static void mismatches(void)
{
    static int input[SMALL * RANKS_MAX] = {1};
    static int result[SMALL * RANKS_MAX] = {-1};
    bool is_odd = test_rank == test_ranks - 1;
    int counts[RANKS_MAX] = {0};
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    expect_refused(MPI_Reduce(input, result, SMALL, MPI_INT, MPI_SUM, is_odd, comm), MPI_ERR_ROOT,
                   result, "roots");
    expect_refused(MPI_Reduce(input, result, SMALL + is_odd, MPI_INT, MPI_SUM, 0, comm),
                   MPI_ERR_COUNT, result, "counts");
    for (int rank = 0; rank < test_ranks; rank++) {
        counts[rank] = SMALL + is_odd * ((rank == 0) - (rank == 1));
    }
    expect_refused(MPI_Reduce_scatter(input, result, counts, MPI_INT, MPI_SUM, comm), MPI_ERR_COUNT,
                   result, "blocks");
    expect_refused(is_odd ? MPI_Allreduce(input, result, SMALL, MPI_INT, MPI_SUM, comm)
                          : MPI_Reduce(input, result, SMALL, MPI_INT, MPI_SUM, 0, comm),
                   MPI_ERR_OTHER, result, "collectives");

    test_sum_t sum = test_sum_make(MPI_INT, SMALL, ORACLE_DENSE);
    sum.comm = comm;
    run(sum, REDUCE, 1, false);
    MPI_Comm_free(&comm);
}

static void slow_root(void)
{
    enum { COUNT = 32 << 20, GROWTH_MAX_KIB = 24 << 10 };
    int *values = malloc(COUNT * sizeof *values);

    large();
    memset(values, 1, COUNT * sizeof *values);

    long before = usage_now().peak_kib;
    test_sleep_ms(test_rank == 0 ? 500 : 0);
    MPI_Reduce(test_rank == 0 ? MPI_IN_PLACE : values, values, COUNT, MPI_INT, MPI_SUM, 0,
               MPI_COMM_WORLD);
    test_count(TEST_ELIGIBLE);
    test_expect(values[COUNT - 1] == 0x01010101 * (test_rank == 0 ? test_ranks : 1), "a wrong sum");
    test_expect(usage_now().peak_kib - before < GROWTH_MAX_KIB, "memory grew by %ld KiB",
                usage_now().peak_kib - before);
    free(values);
}

static const test_case_t cases[] = {
    {"every_type", every_type}, {"every_shape", every_shape},
    {"large", large},           {"dense", dense},
    {"small", small},           {"mismatches", mismatches},
    {"slow_root", slow_root},   {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
