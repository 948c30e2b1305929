/* Only the calls that are timed as Winnow's use an MPI_ name. Everything else uses PMPI_, so that
 * the code under test cannot affect its own timing or validation. */
#include "tools/bench/measure.h"

#include "base/median.h"

#include <stdlib.h>
#include <string.h>

static double *samples_of(const wn_bench_t *bench, wn_bench_side_t side)
{
    return bench->samples + (size_t)side * bench->options->iterations;
}

/* The elements of the sum that this rank gets. A reduce goes to rank 0, and a reduce-scatter leaves
 * out those that the ranks do not divide. */
typedef struct {
    size_t first;
    size_t count;
} block_t;

static block_t block_of(const wn_bench_t *bench, const wn_bench_pattern_t *pattern)
{
    size_t share = pattern->count / bench->ranks;

    switch (bench->options->collective) {
    case WN_SUM_REDUCE:
        return (block_t){0, bench->rank == 0 ? pattern->count : 0};
    case WN_SUM_REDUCE_SCATTER:
        return (block_t){bench->rank * share, share};
    default:
        return (block_t){0, pattern->count};
    }
}

#define ON_SIDE(name, ...) (side == WN_BENCH_WINNOW ? name : P##name)(__VA_ARGS__)

static void sum(const wn_bench_t *bench, wn_bench_side_t side, const wn_bench_pair_t *pair,
                const wn_bench_pattern_t *pattern)
{
    const void *send = pair->send != NULL ? pair->send : MPI_IN_PLACE;
    MPI_Datatype type = pattern->type->handle;
    int count = (int)pattern->count;
    MPI_Request request;

    switch (bench->options->collective) {
    case WN_SUM_ALLREDUCE:
        ON_SIDE(MPI_Allreduce, send, pair->receive, count, type, MPI_SUM, MPI_COMM_WORLD);
        break;
    case WN_SUM_REDUCE:
        ON_SIDE(MPI_Reduce, bench->rank == 0 || pair->send != NULL ? send : pair->receive,
                bench->rank == 0 ? pair->receive : NULL, count, type, MPI_SUM, 0, MPI_COMM_WORLD);
        break;
    case WN_SUM_REDUCE_SCATTER:
        ON_SIDE(MPI_Reduce_scatter_block, send, pair->receive, count / bench->ranks, type, MPI_SUM,
                MPI_COMM_WORLD);
        break;
    default:
        ON_SIDE(MPI_Iallreduce, send, pair->receive, count, type, MPI_SUM, MPI_COMM_WORLD,
                &request);
        PMPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    }
}

/* Sums through host memory, as a program with GPU buffers must if its MPI is not CUDA-aware. */
static void sum_staged(const wn_bench_t *bench, const wn_bench_pattern_t *pattern)
{
    const wn_bench_buffers_t *buffers = &bench->buffers;

    wn_bench_buffers_stage_in(buffers, wn_bench_pattern_bytes(pattern));
    sum(bench, WN_BENCH_MPI, &buffers->pinned, pattern);
    wn_bench_buffers_stage_out(buffers, block_of(bench, pattern).count * pattern->type->size);
}

static double time_call(const wn_bench_t *bench, const wn_bench_pattern_t *pattern,
                        wn_bench_side_t side)
{
    const wn_bench_buffers_t *buffers = &bench->buffers;
    uint64_t start;
    uint64_t elapsed;

    wn_bench_buffers_load(buffers, wn_bench_pattern_bytes(pattern));
    PMPI_Barrier(MPI_COMM_WORLD);
    start = wn_now();
    if (side == WN_BENCH_MPI && bench->staged) {
        sum_staged(bench, pattern);
    } else {
        sum(bench, side, &buffers->call, pattern);
    }
    elapsed = wn_now() - start;

    /* Without this barrier, a rank that finished early would take memory bandwidth or a core from
     * one that is still being timed. */
    PMPI_Barrier(MPI_COMM_WORLD);
    return (double)elapsed / WN_MICROSECOND;
}

/* Returns the index of the first wrong element, or the count if there is none. */
static size_t find_wrong(const wn_bench_t *bench, const wn_bench_pattern_t *pattern)
{
    block_t block = block_of(bench, pattern);
    size_t bytes = block.count * pattern->type->size;
    const unsigned char *result = wn_bench_buffers_result(&bench->buffers, bytes);
    const unsigned char *expected =
        (unsigned char *)bench->buffers.expected + block.first * pattern->type->size;
    size_t byte = 0;

    if (memcmp(result, expected, bytes) == 0) {
        return pattern->count;
    }
    while (result[byte] == expected[byte]) {
        byte++;
    }
    return block.first + byte / pattern->type->size;
}

/* Collective. The lowest rank with a wrong result says where it is. */
static bool any_rank_wrong(const wn_bench_t *bench, const wn_bench_pattern_t *pattern, size_t round)
{
    size_t index = find_wrong(bench, pattern);
    int first = index < pattern->count ? bench->rank : bench->ranks;

    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == bench->rank) {
        wn_bench_say("check failed: rank %d has a wrong sum at element %zu of %zu %s, in round %zu",
                     bench->rank, index, pattern->count, pattern->type->name, round + 1);
    }
    return first < bench->ranks;
}

/* Every round has new positions and values, so that no cache helps either side, and a stale result
 * fails validation. */
static void run_round(wn_bench_t *bench, const wn_bench_pattern_t *pattern, size_t round,
                      wn_bench_result_t *result)
{
    const wn_bench_options_t *options = bench->options;
    uint64_t seed = (uint64_t)options->seed << 32 | round;

    wn_bench_pattern_input(pattern, seed, bench->rank, bench->buffers.input);
    if (options->check) {
        wn_bench_pattern_sum(pattern, seed, bench->buffers.expected);
    }

    for (size_t turn = 0; turn < WN_BENCH_SIDES; turn++) {
        wn_bench_side_t side = (round + turn) % WN_BENCH_SIDES;
        double elapsed = time_call(bench, pattern, side);

        if (round >= options->warmups) {
            samples_of(bench, side)[round - options->warmups] = elapsed;
        }
        if (side == WN_BENCH_WINNOW && options->check && !result->wrong) {
            result->wrong = any_rank_wrong(bench, pattern, round);
        }
    }
}

/* Collective. */
static wn_bench_times_t summarise(double *samples, size_t count)
{
    PMPI_Allreduce(MPI_IN_PLACE, samples, (int)count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);

    double median = wn_median(samples, count);
    return (wn_bench_times_t){.median = median, .min = samples[0], .max = samples[count - 1]};
}

wn_bench_result_t wn_bench_measure(wn_bench_t *bench, const wn_bench_pattern_t *pattern)
{
    const wn_bench_buffers_t *buffers = &bench->buffers;
    size_t rounds = bench->options->warmups + bench->options->iterations;
    wn_bench_result_t result = {0};

    for (size_t round = 0; round < rounds; round++) {
        wn_bench_progress_round(&bench->progress, round, rounds);
        run_round(bench, pattern, round, &result);
    }
    for (wn_bench_side_t side = 0; side < WN_BENCH_SIDES; side++) {
        result.times[side] = summarise(samples_of(bench, side), bench->options->iterations);
    }
    result.input_density = wn_bench_type_density(pattern->type, buffers->input, pattern->count);
    result.result_density = wn_bench_type_density(
        pattern->type, wn_bench_buffers_result(buffers, wn_bench_pattern_bytes(pattern)),
        WN_MAX(block_of(bench, pattern).count, 1));
    return result;
}
