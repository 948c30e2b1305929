/* The ranks' inputs to a trial: kinds of data, and true hints about them. */
#ifndef WN_UNIT_AGG_INPUT_H
#define WN_UNIT_AGG_INPUT_H

#include "agg/call.h"

typedef enum {
    TRIAL_DENSE,
    TRIAL_EMPTY,
    TRIAL_ELEMENTS,      /* 1% of them */
    TRIAL_BLOCKS,        /* 1%, in runs of 256 bytes */
    TRIAL_PATCHES,       /* the density changes along the buffer */
    TRIAL_ONE_DENSE,     /* the last rank; the others are empty */
    TRIAL_CANCELLING,    /* each odd rank undoes the one before */
    TRIAL_NEGATIVE_ZERO, /* -0.0, or the least integer, around 1% of values */
    TRIAL_AWKWARD,       /* NaNs, infinities and denormals */
    TRIAL_DISJOINT,      /* one run of 256 bytes in 64, another for each rank */
    TRIAL_SHARED,        /* one in 16, the same for all */
    TRIAL_ONE_HEAVY,     /* as TRIAL_DISJOINT, but the last rank has one in 10 */
    TRIAL_DATA_COUNT
} trial_data_t;

typedef struct {
    trial_data_t data;
    unsigned rarity;   /* for the kinds with 1%: one in so many instead, unless 0 */
    size_t dense_tail; /* the last elements are dense, whatever the data */
    uint64_t seed;
    int rank;
    int ranks;
} trial_input_t;

/* Writes the values that are not +0 into @input, which has the size of @call and is all zeros. */
void trial_input_fill(uint8_t *input, const wn_call_t *call, trial_input_t spec);

/* Names each block that has a bit set, and a few others. The caller frees the bitmap. */
wn_hint_t trial_input_hint(const uint8_t *input, size_t size, size_t block_bytes);

#endif
