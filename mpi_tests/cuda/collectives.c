/* A reduce, a reduce-scatter and a non-blocking allreduce of buffers on a GPU. Each block must be
 * that of an allreduce in host memory. */
#include "mpi_tests/cuda/sum.h"
#include "mpi_tests/support/harness.h"

#include <string.h>

enum { RANKS_MAX = 8 };

typedef enum { REDUCE, EQUAL_BLOCKS, GROWING_BLOCKS, NON_BLOCKING, FORMS } form_t;

/* Returns the first element of our block, and gives its length in @count. */
static size_t call(const sum_t *sum, form_t form, size_t *count)
{
    const void *source = sum->is_in_place ? MPI_IN_PLACE : sum->source.data;
    int root = test_ranks - 1;
    int counts[RANKS_MAX];
    MPI_Request request;
    size_t start = 0;

    *count = sum->count;
    if (form == REDUCE) {
        source = sum->is_in_place && test_rank != root ? sum->target.data : source;
        MPI_Reduce(source, sum->target.data, (int)sum->count, MPI_FLOAT, MPI_SUM, root, sum->comm);
        *count *= test_rank == root;
        return 0;
    }
    if (form == NON_BLOCKING) {
        MPI_Iallreduce(source, sum->target.data, (int)sum->count, MPI_FLOAT, MPI_SUM, sum->comm,
                       &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return 0;
    }
    for (int rank = 0, left = (int)sum->count; rank < test_ranks; left -= counts[rank++]) {
        counts[rank] = rank == root           ? left
                       : form == EQUAL_BLOCKS ? left / (test_ranks - rank)
                                              : 1 + rank;
        start += rank < test_rank ? counts[rank] : 0;
    }
    MPI_Reduce_scatter(source, sum->target.data, counts, MPI_FLOAT, MPI_SUM, sum->comm);
    *count = counts[test_rank];
    return start;
}

static void run_forms(size_t count, oracle_pattern_t pattern)
{
    for (int i = 0; i < FORMS * 4; i++) {
        sum_t sum = sum_make(WINNOW_FLOAT32, count, pattern);
        size_t kept;

        sum.is_in_place = i / FORMS == 1;
        sum.source_memory = i / FORMS == 2 ? GPU_HOST : sum.source_memory;
        sum.target_memory = i / FORMS == 3 ? GPU_HOST : sum.target_memory;
        sum_prepare(&sum);

        size_t start = call(&sum, i % FORMS, &kept);
        test_count(TEST_ELIGIBLE);
        memmove(sum.expected, sum.expected + start * sizeof(float), kept * sizeof(float));
        test_expect(gpu_buffer_compare(&sum.target, sum.expected) >= kept * sizeof(float),
                    "%zu floats, form %d, placement %d: a wrong block", count, i % FORMS,
                    i / FORMS);
        sum_release(&sum);
    }
}

static void large(void)
{
    run_forms(100003, ORACLE_PATCHWORK);
    run_forms(60000, ORACLE_DENSE);
}

/* Only one rank has values, so that the real MPI gives the same bits. */
static void small(void)
{
    run_forms(100, ORACLE_ONE_DENSE);
}

static const test_case_t cases[] = {{"large", large}, {"small", small}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
