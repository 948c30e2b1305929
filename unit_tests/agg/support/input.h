/* The ranks' inputs to a testbed: kinds of data, and true hints about them. */
#ifndef WN_UNIT_AGG_SUPPORT_INPUT_H
#define WN_UNIT_AGG_SUPPORT_INPUT_H

#include "agg/mem/call.h"

typedef enum {
    TESTBED_DENSE,
    TESTBED_EMPTY,
    TESTBED_ELEMENTS,      /* 1% of them */
    TESTBED_BLOCKS,        /* 1%, in runs of 256 bytes */
    TESTBED_PATCHES,       /* the density changes along the buffer */
    TESTBED_ONE_DENSE,     /* the last rank; the others are empty */
    TESTBED_CANCELLING,    /* each odd rank undoes the one before */
    TESTBED_NEGATIVE_ZERO, /* -0.0, or the least integer, around 1% of values */
    TESTBED_AWKWARD,       /* NaNs, infinities and denormals */
    TESTBED_DISJOINT,      /* one run of 256 bytes in 64, another for each rank */
    TESTBED_SHARED,        /* one in 16, the same for all */
    TESTBED_ONE_HEAVY,     /* as TESTBED_DISJOINT, but the last rank has one in 10 */
    TESTBED_OWN_SHARE,     /* each rank fills its own part of the buffer */
    TESTBED_DATA_COUNT
} testbed_data_t;

typedef struct {
    testbed_data_t data;
    unsigned rarity;   /* for the kinds with 1%: one in so many instead, unless 0 */
    size_t dense_tail; /* the last elements are dense, whatever the data */
    uint64_t seed;
    int rank;
    int ranks;
} testbed_input_t;

/* Writes the values that are not +0 into @input, which has the size of @call and is all zeros. */
void testbed_input_fill(uint8_t *input, const wn_call_t *call, testbed_input_t spec);

/* Names each block that has a bit set, and a few others. The caller frees the bitmap. */
wn_hint_t testbed_input_hint(const uint8_t *input, size_t size, size_t block_bytes);

#endif
