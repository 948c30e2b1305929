/* A program written for release 0.1.0. It uses every function, enumerator and field of that
 * release's header, and rank 0 prints what it sees. */
#include "mpi_tests/pinned/winnow.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 4096, BLOCK = 256, BLOCKS = COUNT / BLOCK };

static int rank;

#define SHOW(...) ((void)(rank == 0 && printf(__VA_ARGS__)))

/* The same bytes have another sum in each type, so the output tells the types apart. */
static void sum_each_type(void)
{
    static const struct {
        const char *name;
        winnow_type_t type;
        size_t size;
    } types[] = {
        {"int8", WINNOW_INT8, 1},       {"int16", WINNOW_INT16, 2},
        {"int32", WINNOW_INT32, 4},     {"int64", WINNOW_INT64, 8},
        {"float32", WINNOW_FLOAT32, 4}, {"float64", WINNOW_FLOAT64, 8},
        {"float16", WINNOW_FLOAT16, 2}, {"bfloat16", WINNOW_BFLOAT16, 2},
    };
    uint64_t input = rank == 0 ? 0x3c91b5e2c1f3a4d5 : 0x41a2c3f4b085e6c7;

    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        uint64_t sum = 0;
        int error = winnow_allreduce(&input, &sum, sizeof sum / types[i].size, types[i].type, NULL,
                                     MPI_COMM_WORLD);

        SHOW("%s: status %d, sum %016" PRIx64 "\n", types[i].name, error, sum);
    }
}

/* Weighs each element by its position, so that a value in the wrong block shows. */
static double checksum(const float *data)
{
    double total = 0;

    for (int i = 0; i < COUNT; i++) {
        total += (double)data[i] * (i + 1);
    }
    return total;
}

static void sparsify_and_sum(const char *name, winnow_sparsify_options_t options)
{
    float data[COUNT];
    float residual[COUNT] = {0};
    uint8_t bitmap[BLOCKS / 8];
    winnow_blocks_t blocks = {.bitmap = bitmap, .block_size = BLOCK};

    for (int i = 0; i < COUNT; i++) {
        int level = (i / BLOCK * 7 + rank * 3) % BLOCKS;

        data[i] = (float)level + (float)(i % 4) / 8;
    }
    options.block_size = BLOCK;

    int64_t kept = winnow_sparsify(data, residual, COUNT, WINNOW_FLOAT32, &options, bitmap);
    int error =
        winnow_allreduce(MPI_IN_PLACE, data, COUNT, WINNOW_FLOAT32, &blocks, MPI_COMM_WORLD);

    SHOW("%s: kept %" PRId64 ", bitmap %02x%02x, residual %.3f, status %d, sum %.3f\n", name, kept,
         bitmap[1], bitmap[0], checksum(residual), error, checksum(data));
}

static void make_mistakes(void)
{
    winnow_sparsify_options_t options = {.block_size = 1};
    winnow_blocks_t no_bitmap = {.block_size = 1};
    int32_t data = 0;
    float residual = 0;
    int class;

    int64_t kept = winnow_sparsify(&data, &residual, 1, WINNOW_INT32, &options, NULL);
    SHOW("sparsifying integers is WINNOW_BAD_ARGUMENT: %d\n", kept == WINNOW_BAD_ARGUMENT);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(
        winnow_allreduce(MPI_IN_PLACE, &data, 1, WINNOW_INT32, &no_bitmap, MPI_COMM_WORLD), &class);
    SHOW("blocks without a bitmap are MPI_ERR_ARG: %d\n", class == MPI_ERR_ARG);
}

/* The bytes sent and the time depend on the algorithm and the machine, so they are only bounded. */
static void show_counters(void)
{
    uint64_t sent = winnow_counter(WINNOW_BYTES_SENT);
    uint64_t ring = winnow_counter(WINNOW_BYTES_DENSE_RING);

    SHOW("calls offloaded: %" PRIu64 "\n", winnow_counter(WINNOW_CALLS_OFFLOADED));
    SHOW("calls passed: %" PRIu64 "\n", winnow_counter(WINNOW_CALLS_PASSED));
    SHOW("bytes reduced: %" PRIu64 "\n", winnow_counter(WINNOW_BYTES_REDUCED));
    SHOW("bytes non-zero: %" PRIu64 "\n", winnow_counter(WINNOW_BYTES_NONZERO));
    SHOW("bytes of a dense ring: %" PRIu64 "\n", ring);
    SHOW("bytes sent are fewer: %d\n", sent > 0 && sent < ring);
    SHOW("time has passed: %d\n", winnow_counter(WINNOW_NANOSECONDS) > 0);
}

int main(int argc, char **argv)
{
    int largest;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    SHOW("the version has a dot: %d\n", strchr(winnow_version(), '.') != NULL);
    sum_each_type();
    sparsify_and_sum("top k", (winnow_sparsify_options_t){.method = WINNOW_KEEP_TOP_K, .k = 3});
    sparsify_and_sum("random k", (winnow_sparsify_options_t){
                                     .method = WINNOW_KEEP_RANDOM_K, .k = 5, .seed = 7, .step = 2});
    sparsify_and_sum("above",
                     (winnow_sparsify_options_t){.method = WINNOW_KEEP_ABOVE, .threshold = 11.5});
    MPI_Allreduce(&rank, &largest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    show_counters();
    make_mistakes();
    return MPI_Finalize();
}
