/* Sparse inputs. A buffer is cut into slots of one run each, and every rank fills the same number
 * of them. An input is a function of the pattern, the seed and the rank alone, so any rank can
 * make every other's again and know the sum without communicating. */
#ifndef WN_BENCH_PATTERN_H
#define WN_BENCH_PATTERN_H

#include "tools/bench/datatype.h"

typedef enum {
    WN_BENCH_OVERLAP_RANDOM, /* each rank chooses its slots by itself */
    WN_BENCH_OVERLAP_ALL,    /* all ranks fill the same slots */
    WN_BENCH_OVERLAP_NONE,   /* no slot is filled twice while any is empty */
    WN_BENCH_OVERLAP_SKEWED, /* Zipf: the chance of a slot falls with its index */
    WN_BENCH_OVERLAP_COUNT
} wn_bench_overlap_t;

extern const char *const wn_bench_overlap_names[WN_BENCH_OVERLAP_COUNT];

typedef struct {
    const wn_bench_type_t *type;
    size_t count;
    double density;
    size_t run_length; /* in elements */
    wn_bench_overlap_t overlap;
    int ranks;
} wn_bench_pattern_t;

static inline size_t wn_bench_pattern_bytes(const wn_bench_pattern_t *pattern)
{
    return pattern->count * pattern->type->size;
}

/* Writes one rank's input, which has at least one non-zero however low the density. */
void wn_bench_pattern_input(const wn_bench_pattern_t *pattern, uint64_t seed, int rank, void *out);

/* Writes the sum of all ranks' inputs. It is the same in any order of addition, and never all
 * zero. */
void wn_bench_pattern_sum(const wn_bench_pattern_t *pattern, uint64_t seed, void *out);

#endif
