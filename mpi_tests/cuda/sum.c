#include "mpi_tests/cuda/sum.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/winnow.h"

/* The oracle is slow, so of a longer buffer it checks about this many elements. */
enum { ORACLE_SAMPLES = 4096 };

static atomic_int calls_touching;   /* with either buffer on a device */
static atomic_int calls_on_device;  /* with the target there */
static atomic_int calls_everywhere; /* with every rank's target there */

static __attribute__((destructor)) void print_call_counts(void)
{
    if (test_rank == 0) {
        printf("device calls: %d touching, %d on device, %d everywhere\n", calls_touching,
               calls_on_device, calls_everywhere);
    }
}

sum_t sum_make(winnow_type_t type, size_t count, oracle_pattern_t pattern)
{
    return (sum_t){.comm = MPI_COMM_WORLD, .type = type, .count = count, .pattern = pattern};
}

static bool is_half(const sum_t *sum)
{
    return sum->type >= WINNOW_FLOAT16;
}

/* The input of a half is the upper part of a float's, which keeps signs, zeros and NaNs. */
static const oracle_type_t *oracle_type_of(const sum_t *sum)
{
    MPI_Datatype handles[SUM_TYPES] = {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T,
                                       MPI_FLOAT,  MPI_DOUBLE,  MPI_FLOAT,   MPI_FLOAT};

    return oracle_type_find(handles[sum->type]);
}

static size_t element_size(const sum_t *sum)
{
    return is_half(sum) ? sizeof(uint16_t) : oracle_type_of(sum)->lane_size;
}

static oracle_cell_t first_cell(const sum_t *sum)
{
    oracle_cell_t cell = {.type = oracle_type_of(sum), .seed = sum->seed, .length = sum->count};

    MPI_Comm_rank(sum->comm, &cell.rank);
    MPI_Comm_size(sum->comm, &cell.ranks);
    return cell;
}

static oracle_pattern_t pattern_at(const sum_t *sum, size_t index)
{
    return index < sum->dense_count ? ORACLE_DENSE : sum->pattern;
}

static bool expect(const sum_t *sum, bool holds, const char *what, size_t offset)
{
    return test_expect(holds, "%zu of type %d, %s, from %s to %s, skew %zu: %s (byte %zu)",
                       sum->count, sum->type, oracle_pattern_name(sum->pattern),
                       sum->is_in_place ? "in place" : gpu_memory_name(sum->source_memory),
                       gpu_memory_name(sum->target_memory), sum->skew, what, offset);
}

/* The program does not link Winnow, so it finds the C API in the preload. */
static int allreduce(const sum_t *sum, const void *source, void *target)
{
    if (!is_half(sum)) {
        return MPI_Allreduce(source, target, (int)sum->count, oracle_type_of(sum)->handle, MPI_SUM,
                             sum->comm);
    }

    __typeof__(winnow_allreduce) *function = dlsym(RTLD_DEFAULT, "winnow_allreduce");
    if (function == NULL) {
        test_abort("Winnow is not loaded");
    }
    return function(source, target, sum->count, sum->type, NULL, sum->comm);
}

static void make_input(const sum_t *sum)
{
    size_t size = element_size(sum);
    unsigned shift = is_half(sum) ? 16 : 0;

    for (oracle_cell_t cell = first_cell(sum); cell.index < cell.length; cell.index++) {
        uint64_t bits = oracle_input(pattern_at(sum, cell.index), &cell) >> shift;

        memcpy(sum->input + cell.index * size, &bits, size);
    }
}

/* Where hosts have several ranks each, reals are not added in the oracle's order. */
static void consult_oracle(const sum_t *sum)
{
    size_t stride = sum->count / ORACLE_SAMPLES | 1;
    size_t size = element_size(sum);

    if (is_half(sum) || (oracle_type_of(sum)->real && (getenv("TEST_NESTED_ORDER") != NULL ||
                                                       getenv("WINNOW_THRESHOLD") != NULL))) {
        return;
    }
    for (oracle_cell_t cell = first_cell(sum); cell.index < cell.length; cell.index += stride) {
        uint64_t bits = oracle_sum(pattern_at(sum, cell.index), cell);

        if (memcmp(sum->expected + cell.index * size, &bits, size) != 0) {
            expect(sum, false, "the sum in host memory is not the oracle's", cell.index * size);
            return;
        }
    }
}

static void sum_on_host(sum_t *sum, size_t size)
{
    sum->input = malloc(size + 1);
    sum->expected = malloc(size + 1);
    if (sum->input == NULL || sum->expected == NULL) {
        test_abort("out of memory");
    }
    make_input(sum);
    if (allreduce(sum, sum->input, sum->expected) != MPI_SUCCESS) {
        test_abort("the sum in host memory failed");
    }
    test_count(TEST_ELIGIBLE);
    consult_oracle(sum);
}

void sum_prepare(sum_t *sum)
{
    size_t size = sum->count * element_size(sum);

    sum_on_host(sum, size);
    sum->is_everywhere_on_device = gpu_is_on_device(sum->target_memory);
    PMPI_Allreduce(MPI_IN_PLACE, &sum->is_everywhere_on_device, 1, MPI_C_BOOL, MPI_LAND, sum->comm);

    /* Unaligned buffers are also unaligned with each other. */
    sum->target = gpu_buffer_create(sum->target_memory, size, sum->skew);
    if (!sum->is_in_place) {
        sum->source = gpu_buffer_create(sum->source_memory, size, sum->skew * 3);
    }
    gpu_buffer_write(sum->is_in_place ? &sum->target : &sum->source, sum->input);
}

static void count_call(const sum_t *sum)
{
    bool is_on_device = gpu_is_on_device(sum->target_memory);

    calls_touching += is_on_device || (!sum->is_in_place && gpu_is_on_device(sum->source_memory));
    calls_on_device += is_on_device;
    calls_everywhere += sum->is_everywhere_on_device;
}

int sum_call(const sum_t *sum)
{
    CUcontext before;
    CUcontext after;

    GPU_CALL(cuCtxGetCurrent, &before);
    int error =
        allreduce(sum, sum->is_in_place ? MPI_IN_PLACE : sum->source.data, sum->target.data);
    GPU_CALL(cuCtxGetCurrent, &after);
    expect(sum, before == after, "the current context has changed", 0);

    test_count(error == MPI_SUCCESS ? TEST_ELIGIBLE : TEST_REFUSED);
    if (error == MPI_SUCCESS && sum->count > 0) {
        count_call(sum);
    }
    return error;
}

void sum_check(const sum_t *sum)
{
    size_t same = gpu_buffer_compare(&sum->target, sum->expected);

    expect(sum, same == sum->target.size, "the sum differs from that in host memory", same);
}

void sum_release(sum_t *sum)
{
    if (!sum->is_in_place) {
        size_t same = gpu_buffer_compare(&sum->source, sum->input);

        expect(sum, same == sum->source.size && gpu_buffer_is_intact(&sum->source),
               "the send buffer was written", same);
        gpu_buffer_destroy(&sum->source);
    }
    expect(sum, gpu_buffer_is_intact(&sum->target), "bytes beside the buffer were written", 0);
    gpu_buffer_destroy(&sum->target);
    free(sum->input);
    free(sum->expected);
}

void sum_run(sum_t sum)
{
    sum_prepare(&sum);
    if (expect(&sum, sum_call(&sum) == MPI_SUCCESS, "the call failed", 0)) {
        sum_check(&sum);
    }
    sum_release(&sum);
}
