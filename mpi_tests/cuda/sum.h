/*
 * One sum of buffers in any memory. It must have the bits that the same inputs give in host memory,
 * and those must be the oracle's, wherever the oracle knows the type and the order of addition.
 *
 * At exit, rank 0 prints where the buffers of its calls lay, for the tests to compare with the
 * report.
 */
#ifndef WN_TEST_CUDA_SUM_H
#define WN_TEST_CUDA_SUM_H

#include "include/winnow_types.h"
#include "mpi_tests/cuda/gpu.h"
#include "mpi_tests/support/oracle.h"

enum { SUM_TYPES = WINNOW_BFLOAT16 + 1 };

typedef struct {
    MPI_Comm comm;
    winnow_type_t type;
    size_t count;
    oracle_pattern_t pattern;
    size_t dense_count; /* of elements at the start, which are dense whatever the pattern */
    uint64_t seed;
    bool is_in_place;
    gpu_memory_t source_memory; /* unless it is in place */
    gpu_memory_t target_memory;
    size_t skew; /* see gpu.h */

    /* Owned by the sum from sum_prepare() to sum_release(). */
    gpu_buffer_t source;
    gpu_buffer_t target;
    unsigned char *input;
    unsigned char *expected;
    bool is_everywhere_on_device;
} sum_t;

/* A sum on MPI_COMM_WORLD, of device memory and out of place, for the caller to adjust. */
sum_t sum_make(winnow_type_t type, size_t count, oracle_pattern_t pattern);

/* Prepares, calls, checks and releases. */
void sum_run(sum_t sum);

/* The steps, for a case that acts between them. The first is collective. The second gives the MPI
 * error code, and makes sure that the current context stays as it was. */
void sum_prepare(sum_t *sum);
int sum_call(const sum_t *sum);
void sum_check(const sum_t *sum);
void sum_release(sum_t *sum);

#endif
