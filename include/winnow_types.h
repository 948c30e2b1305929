/* The part of winnow.h that does not depend on the MPI. No value here will ever change. */
#ifndef WINNOW_TYPES_H
#define WINNOW_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define WINNOW_UNAVAILABLE (-1)

/* Integers wrap, so each serves for unsigned too. A complex number is two reals. */
typedef enum {
    WINNOW_INT8 = 0,
    WINNOW_INT16 = 1,
    WINNOW_INT32 = 2,
    WINNOW_INT64 = 3,
    WINNOW_FLOAT32 = 4,
    WINNOW_FLOAT64 = 5,
    WINNOW_FLOAT16 = 6,
    WINNOW_BFLOAT16 = 7
} winnow_type_t;

/* Says which blocks of the input may hold anything but +0. The rest must be +0, and Winnow need
 * not read it. Block i is elements i * block_size up to (i + 1) * block_size, and is bit i % 8 of
 * bitmap[i / 8]. The last block may be short. */
typedef struct {
    const uint8_t *bitmap; /* in host memory */
    size_t block_size;
} winnow_blocks_t;

typedef enum {
    WINNOW_CALLS_OFFLOADED = 0,
    WINNOW_CALLS_PASSED = 1,     /* to the real MPI */
    WINNOW_BYTES_REDUCED = 2,    /* the sizes of the offloaded calls */
    WINNOW_BYTES_NONZERO = 3,    /* in this rank's input to them, counted in 4-byte words */
    WINNOW_BYTES_SENT = 4,       /* by this rank for them */
    WINNOW_BYTES_DENSE_RING = 5, /* what a ring would have sent */
    WINNOW_NANOSECONDS = 6       /* spent in them */
} winnow_counter_t;

#endif
