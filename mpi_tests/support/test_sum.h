/*
 * One MPI_SUM allreduce, checked to the bit against the oracle.
 *
 * Every sum has guarded buffers, a read-only send buffer and a dirty receive buffer. It makes no
 * MPI call that communicates, other than the one under test.
 */
#ifndef WN_TEST_SUM_H
#define WN_TEST_SUM_H

#include "mpi_tests/support/harness.h"
#include "mpi_tests/support/oracle.h"
#include "mpi_tests/support/test_buffer.h"

typedef enum {
    TEST_SUM_OUT_OF_PLACE,
    TEST_SUM_IN_PLACE,
    TEST_SUM_MIXED, /* odd ranks in place, as Horovod's join() does it */
    TEST_SUM_PLACEMENTS
} test_sum_placement_t;

typedef struct {
    const oracle_type_t *type;
    size_t count;
    uint64_t seed;
    MPI_Comm comm;
    oracle_pattern_t pattern;
    test_sum_placement_t placement;
    size_t slack; /* see test_buffer.h */

    /* Owned by the sum from test_sum_prepare() to test_sum_release(). */
    test_buffer_t send;
    test_buffer_t receive;
    const void *input; /* the send buffer, or MPI_IN_PLACE */
} test_sum_t;

/* A sum on MPI_COMM_WORLD, out of place, for the caller to adjust. */
test_sum_t test_sum_make(MPI_Datatype type, size_t count, oracle_pattern_t pattern);

/* Prepares, calls, checks and releases. */
void test_sum_run(test_sum_t sum);

/* The steps, for a case that acts between them. */
void test_sum_prepare(test_sum_t *sum);
void test_sum_call(test_sum_t *sum);
void test_sum_check(const test_sum_t *sum);
void test_sum_release(test_sum_t *sum);

#endif
