/* What winnow.h and winnow_team.h have in common. No value here will ever change. */
#ifndef WINNOW_TYPES_H
#define WINNOW_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define WINNOW_UNAVAILABLE  (-1)
#define WINNOW_BAD_ARGUMENT (-2)
#define WINNOW_NO_MEMORY    (-3)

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
    WINNOW_KEEP_TOP_K = 0,    /* the k blocks of largest Euclidean norm; the first of equals */
    WINNOW_KEEP_RANDOM_K = 1, /* k blocks that depend only on seed, step and the number of blocks */
    WINNOW_KEEP_ABOVE = 2     /* the blocks in which some magnitude exceeds the threshold */
} winnow_method_t;

/* Which blocks winnow_sparsify keeps. A method ignores the fields that it does not name. */
typedef struct {
    winnow_method_t method;
    size_t block_size; /* in elements */
    size_t k;
    double threshold;
    uint64_t seed;
    uint64_t step;
} winnow_sparsify_options_t;

typedef enum {
    WINNOW_CALLS_OFFLOADED = 0,
    WINNOW_CALLS_PASSED = 1,     /* to the real MPI */
    WINNOW_BYTES_REDUCED = 2,    /* the sizes of the offloaded calls */
    WINNOW_BYTES_NONZERO = 3,    /* in this rank's input to them, counted in 4-byte words */
    WINNOW_BYTES_SENT = 4,       /* by this rank for them */
    WINNOW_BYTES_DENSE_RING = 5, /* what a ring would have sent */
    WINNOW_NANOSECONDS = 6       /* spent in them */
} winnow_counter_t;

#ifdef __cplusplus
extern "C" {
#endif

/* Thins @count floats in host memory before a sum, with error feedback. It adds @residual to @data,
 * leaves the chosen blocks in @data and +0 in the others, and leaves in @residual all that @data
 * lacks. A block with a NaN or an infinity is always kept. @residual starts as zeros, and holds
 * doubles for WINNOW_FLOAT64 and floats for the other three types. @bitmap gets a bit for each
 * block, as winnow_blocks_t wants it, and may be NULL.
 *
 * It is local, and needs no MPI. Gives the number of blocks kept; or changes nothing, names the
 * cause on standard error, and gives WINNOW_BAD_ARGUMENT or WINNOW_NO_MEMORY. */
int64_t winnow_sparsify(void *data, void *residual, size_t count, winnow_type_t type,
                        const winnow_sparsify_options_t *options, uint8_t *bitmap);

/* Such as "0.2.0". */
const char *winnow_version(void);

#ifdef __cplusplus
}
#endif

#endif
