/* Sums are exact to the bit, for every type, shape of data and kind of buffer. */
#include "mpi_tests/support/trial.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

/* Islands and holes need a long buffer, and have a case of their own. */
enum { SHORT_PATTERNS = ORACLE_ISLANDS };

/* Placements are dealt out in turn, so that each type and each pattern meets them all. */
static void every_type(void)
{
    for (size_t type = 0; type < oracle_type_count; type++) {
        for (size_t pattern = 0; pattern < SHORT_PATTERNS; pattern++) {
            trial_t trial = trial_make(oracle_types[type].handle, 2003, pattern);

            trial.seed = type;
            trial.placement = (type + pattern) % TRIAL_PLACEMENTS;
            trial_run(trial);
        }
    }
}

static void odd_counts(void)
{
    static const size_t counts[] = {0, 1, 2, 3, 7, 15, 17, 63, 64, 65, 1023, 4097, 65535, 65537};
    static const oracle_pattern_t patterns[] = {ORACLE_DENSE, ORACLE_ENDS, ORACLE_RUNS};
    const MPI_Datatype types[] = {MPI_INT8_T, MPI_INT16_T, MPI_FLOAT, MPI_DOUBLE};

    for (size_t count = 0; count < WN_COUNT_OF(counts); count++) {
        for (size_t type = 0; type < WN_COUNT_OF(types); type++) {
            for (size_t pattern = 0; pattern < WN_COUNT_OF(patterns); pattern++) {
                trial_t trial = trial_make(types[type], counts[count], patterns[pattern]);

                trial.placement = (count + type + pattern) % TRIAL_PLACEMENTS;
                trial_run(trial);
            }
        }
    }
}

/* Each rank is out of line by a different amount. */
static void unaligned(void)
{
    const MPI_Datatype types[] = {MPI_UINT16_T, MPI_FLOAT, MPI_INT64_T, MPI_C_DOUBLE_COMPLEX};

    for (size_t type = 0; type < WN_COUNT_OF(types); type++) {
        for (size_t slack = 1; slack <= 9; slack++) {
            trial_t trial = trial_make(types[type], 5001, ORACLE_PATCHWORK);

            trial.slack = slack + (size_t)test_rank;
            trial.placement = slack % TRIAL_PLACEMENTS;
            trial_run(trial);
        }
    }
}

static void each_rank_dense_in_turn(void)
{
    for (int rank = 0; rank < test_ranks; rank++) {
        trial_t trial = trial_make(MPI_DOUBLE, 150001, ORACLE_ONE_DENSE);

        trial.seed = (uint64_t)rank;
        trial.placement = rank % TRIAL_PLACEMENTS;
        trial_run(trial);
    }
}

static void long_buffers(void)
{
    static const oracle_pattern_t patterns[] = {ORACLE_DENSE, ORACLE_SCATTERED, ORACLE_PATCHWORK,
                                                ORACLE_ENDS,  ORACLE_EMPTY,     ORACLE_SIGN_BIT};

    for (size_t i = 0; i < WN_COUNT_OF(patterns); i++) {
        trial_t trial = trial_make(i % 2 ? MPI_FLOAT : MPI_DOUBLE, 750007, patterns[i]);

        trial.placement = i % TRIAL_PLACEMENTS;
        trial_run(trial);
    }
}

/* Erroneous, but common. If rank 0 alone passed it on, the others would wait for ever. */
static void one_buffer_given_twice(void)
{
    trial_t trial = trial_make(MPI_FLOAT, 5003, ORACLE_PATCHWORK);
    int rank;

    MPI_Comm_rank(trial.comm, &rank);
    trial.placement = TRIAL_IN_PLACE;
    trial_prepare(&trial);
    if (rank == 0) {
        trial.input = trial.receive.data;
    }
    trial_call(&trial);
    trial_check(&trial);
    trial_release(&trial);
}

/* The zeros of these patterns lie in the same pages on every rank, so they stay +0. */
static void zeros_are_not_written(void)
{
    static const oracle_pattern_t patterns[] = {ORACLE_EMPTY, ORACLE_ENDS, ORACLE_ISLANDS,
                                                ORACLE_HOLES};

    for (size_t i = 0; i < WN_COUNT_OF(patterns); i++) {
        trial_t trial = trial_make(MPI_FLOAT, 300007, patterns[i]);

        trial.placement = TRIAL_IN_PLACE;
        trial_prepare(&trial);
        test_expect(fence_freeze_zeros(&trial.receive) > 0, "the input has no page of zeros");
        trial_call(&trial);
        trial_check(&trial);
        trial_release(&trial);
    }
}

#if defined(__x86_64__)
/* Flush to zero, denormals are zero, and round toward zero. */
enum { ODD_MODE = 0x8000 | 0x0040 | 0x6000, EXCEPTION_FLAGS = 0x3f };

static void callers_float_mode(void)
{
    for (size_t i = 0; i < 4; i++) {
        trial_t trial = trial_make(i % 2 ? MPI_FLOAT : MPI_DOUBLE, 70001,
                                   i < 2 ? ORACLE_DENORMALS : ORACLE_DENSE);
        unsigned usual = _mm_getcsr();

        trial_prepare(&trial);
        _mm_setcsr(usual | ODD_MODE);
        trial_call(&trial);
        unsigned changed = (_mm_getcsr() ^ (usual | ODD_MODE)) & ~(unsigned)EXCEPTION_FLAGS;
        _mm_setcsr(usual);

        test_expect(changed == 0, "the call changed bits %#x of MXCSR", changed);
        trial_check(&trial);
        trial_release(&trial);
    }
}
#endif

#ifdef HAVE_MPI_ALLREDUCE_C
static void large_count_entry_point(void)
{
    for (size_t type = 0; type < oracle_type_count; type++) {
        trial_t trial = trial_make(oracle_types[type].handle, 3001, ORACLE_PATCHWORK);

        trial.placement = type % TRIAL_PLACEMENTS;
        trial_prepare(&trial);
        MPI_Allreduce_c(trial.input, trial.receive.data, (MPI_Count)trial.count, trial.type->handle,
                        MPI_SUM, trial.comm);
        test_count(TEST_ELIGIBLE);
        trial_check(&trial);
        trial_release(&trial);
    }
}
#endif

static const test_case_t cases[] = {
    {"every_type", every_type},
    {"odd_counts", odd_counts},
    {"unaligned", unaligned},
    {"each_rank_dense_in_turn", each_rank_dense_in_turn},
    {"long_buffers", long_buffers},
    {"one_buffer_given_twice", one_buffer_given_twice},
    {"zeros_are_not_written", zeros_are_not_written},
#if defined(__x86_64__)
    {"callers_float_mode", callers_float_mode},
#endif
#ifdef HAVE_MPI_ALLREDUCE_C
    {"large_count_entry_point", large_count_entry_point},
#endif
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
