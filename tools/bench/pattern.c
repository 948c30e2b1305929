#include "tools/bench/pattern.h"

#include "base/random.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

enum { SHUFFLE_ROUNDS = 4, BISECTION_STEPS = 64 };

const char *const wn_bench_overlap_names[WN_BENCH_OVERLAP_COUNT] = {
    [WN_BENCH_OVERLAP_RANDOM] = "random",
    [WN_BENCH_OVERLAP_ALL] = "all",
    [WN_BENCH_OVERLAP_NONE] = "none",
    [WN_BENCH_OVERLAP_SKEWED] = "skewed",
};

/* The state of writing one rank's input into an array. */
typedef struct {
    const wn_bench_pattern_t *pattern;
    void *array;
    int rank;
    uint64_t key; /* differs from rank to rank */
    size_t slots;
    size_t runs;
} writer_t;

/* A bijection on [0, size). Its first n values are a sample without replacement, which costs
 * neither memory nor a pass over the whole range. */
typedef struct {
    size_t size;
    unsigned bits;
    uint64_t keys[SHUFFLE_ROUNDS];
} shuffle_t;

static shuffle_t shuffle_make(size_t size, uint64_t key)
{
    shuffle_t shuffle = {.size = size};

    while ((size_t)1 << shuffle.bits < size) {
        shuffle.bits++;
    }
    for (unsigned i = 0; i < SHUFFLE_ROUNDS; i++) {
        shuffle.keys[i] = wn_random_at(~key, i);
    }
    return shuffle;
}

/* Every step permutes the `bits`-bit numbers, so following a cycle must come back into range. */
static size_t shuffle_at(const shuffle_t *shuffle, size_t index)
{
    uint64_t mask = (UINT64_C(1) << shuffle->bits) - 1;

    do {
        for (unsigned i = 0; i < SHUFFLE_ROUNDS; i++) {
            index = (index * (shuffle->keys[i] | 1) + (shuffle->keys[i] >> 32)) & mask;
            index ^= index >> (shuffle->bits / 2 + 1);
        }
    } while (index >= shuffle->size);
    return index;
}

/* Values are positive whole numbers, small enough for all ranks' sum to be exact. Only rank 0's
 * are odd, so the sum keeps a non-zero even among so many ranks that a byte wraps. */
static void write_elements(const writer_t *writer, size_t begin, size_t end)
{
    const wn_bench_type_t *type = writer->pattern->type;
    uint64_t choices = type->exact_max / 2 / (uint32_t)writer->pattern->ranks;
    uint32_t least = writer->rank == 0 ? 1 : 2;

    for (size_t i = begin; i < end; i++) {
        uint32_t choice = (uint32_t)((wn_random_at(writer->key, i) >> 32) * choices >> 32);

        type->add(writer->array, i, least + 2 * choice);
    }
}

static void write_run(const writer_t *writer, size_t slot)
{
    const wn_bench_pattern_t *pattern = writer->pattern;
    size_t begin = slot * pattern->run_length;

    write_elements(writer, begin, WN_MIN(begin + pattern->run_length, pattern->count));
}

/* Fills the slots that the shuffle of `key` lists from place `first` on. */
static void write_uniform(const writer_t *writer, uint64_t key, size_t first)
{
    shuffle_t shuffle = shuffle_make(writer->slots, key);

    for (size_t i = 0; i < writer->runs; i++) {
        write_run(writer, shuffle_at(&shuffle, (first + i) % writer->slots));
    }
}

/* Returns the `head` such that filling each slot x with probability min(1, head / x) fills `runs`
 * slots on average. */
static double zipf_head(double slots, double runs)
{
    double low = 0;
    double high = runs;

    for (int step = 0; step < BISECTION_STEPS; step++) {
        double head = (low + high) / 2;

        if (head * (1 + log(slots / head)) < runs) {
            low = head;
        } else {
            high = head;
        }
    }
    return high;
}

/* Cuts the slots into stretches that each expect one run, and fills one slot in each. That keeps
 * the number of runs exact. */
static void write_skewed(const writer_t *writer)
{
    double head = zipf_head((double)writer->slots, (double)writer->runs);
    size_t begin = 0;

    for (size_t run = 1; run <= writer->runs; run++) {
        size_t end = (double)run <= head ? run : (size_t)(head * exp((double)run / head - 1));

        end = WN_MIN(end, writer->slots - (writer->runs - run));
        end = WN_MAX(end, begin + 1);
        write_run(writer, begin + wn_random_at(~writer->key, run) % (end - begin));
        begin = end;
    }
}

static void add_input(const wn_bench_pattern_t *pattern, uint64_t seed, int rank, void *array)
{
    size_t slots = wn_div_up(pattern->count, pattern->run_length);
    size_t runs = (size_t)llround(pattern->density * (double)slots);
    writer_t writer = {
        .pattern = pattern,
        .array = array,
        .rank = rank,
        .key = wn_random_at(seed, (uint64_t)rank),
        .slots = slots,
        .runs = WN_MAX(runs, 1),
    };

    if (writer.runs == slots) {
        write_elements(&writer, 0, pattern->count);
    } else if (pattern->overlap == WN_BENCH_OVERLAP_SKEWED) {
        write_skewed(&writer);
    } else if (pattern->overlap == WN_BENCH_OVERLAP_RANDOM) {
        write_uniform(&writer, writer.key, 0);
    } else if (pattern->overlap == WN_BENCH_OVERLAP_ALL) {
        write_uniform(&writer, seed, 0);
    } else {
        write_uniform(&writer, seed, (size_t)rank * writer.runs);
    }
}

void wn_bench_pattern_input(const wn_bench_pattern_t *pattern, uint64_t seed, int rank, void *out)
{
    memset(out, 0, wn_bench_pattern_bytes(pattern));
    add_input(pattern, seed, rank, out);
}

void wn_bench_pattern_sum(const wn_bench_pattern_t *pattern, uint64_t seed, void *out)
{
    memset(out, 0, wn_bench_pattern_bytes(pattern));
    for (int rank = 0; rank < pattern->ranks; rank++) {
        add_input(pattern, seed, rank, out);
    }
}
