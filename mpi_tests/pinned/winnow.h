/* What winnow.h and winnow_types.h declared in release 0.1.0. Never edit this file: programs that
 * are compiled against it stand for the binaries that users have already built. */
#ifndef WINNOW_0_1_0_H
#define WINNOW_0_1_0_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#define WINNOW_UNAVAILABLE  (-1)
#define WINNOW_BAD_ARGUMENT (-2)
#define WINNOW_NO_MEMORY    (-3)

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

typedef struct {
    const uint8_t *bitmap;
    size_t block_size;
} winnow_blocks_t;

typedef enum {
    WINNOW_KEEP_TOP_K = 0,
    WINNOW_KEEP_RANDOM_K = 1,
    WINNOW_KEEP_ABOVE = 2
} winnow_method_t;

typedef struct {
    winnow_method_t method;
    size_t block_size;
    size_t k;
    double threshold;
    uint64_t seed;
    uint64_t step;
} winnow_sparsify_options_t;

typedef enum {
    WINNOW_CALLS_OFFLOADED = 0,
    WINNOW_CALLS_PASSED = 1,
    WINNOW_BYTES_REDUCED = 2,
    WINNOW_BYTES_NONZERO = 3,
    WINNOW_BYTES_SENT = 4,
    WINNOW_BYTES_DENSE_RING = 5,
    WINNOW_NANOSECONDS = 6
} winnow_counter_t;

int winnow_allreduce(const void *sendbuf, void *recvbuf, size_t count, winnow_type_t type,
                     const winnow_blocks_t *blocks, MPI_Comm comm);

int64_t winnow_sparsify(void *data, void *residual, size_t count, winnow_type_t type,
                        const winnow_sparsify_options_t *options, uint8_t *bitmap);

uint64_t winnow_counter(winnow_counter_t counter);

const char *winnow_version(void);

#endif
