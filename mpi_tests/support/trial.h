/*
 * One MPI_SUM allreduce, checked to the bit against the oracle.
 *
 * Every trial has fenced buffers, a read-only send buffer and a dirty receive buffer. It makes no
 * MPI call that communicates, other than the one under test.
 */
#ifndef WN_TEST_TRIAL_H
#define WN_TEST_TRIAL_H

#include "mpi_tests/support/fence.h"
#include "mpi_tests/support/harness.h"
#include "mpi_tests/support/oracle.h"

typedef enum {
    TRIAL_OUT_OF_PLACE,
    TRIAL_IN_PLACE,
    TRIAL_MIXED, /* odd ranks in place, as Horovod's join() does it */
    TRIAL_PLACEMENTS
} trial_placement_t;

typedef struct {
    MPI_Comm comm;
    const oracle_type_t *type;
    size_t count;
    oracle_pattern_t pattern;
    uint64_t seed;
    trial_placement_t placement;
    size_t slack; /* see fence.h */

    /* Owned by the trial from trial_prepare() to trial_release(). */
    fence_t send;
    fence_t receive;
    const void *input; /* the send buffer, or MPI_IN_PLACE */
} trial_t;

/* A trial on MPI_COMM_WORLD, out of place, for the caller to adjust. */
trial_t trial_make(MPI_Datatype type, size_t count, oracle_pattern_t pattern);

/* Prepares, calls, checks and releases. */
void trial_run(trial_t trial);

/* The steps, for a case that acts between them. */
void trial_prepare(trial_t *trial);
void trial_call(trial_t *trial);
void trial_check(const trial_t *trial);
void trial_release(trial_t *trial);

#endif
