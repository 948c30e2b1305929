/* Sums are exact to the bit, for every type, shape of data and kind of buffer. */
#include "mpi_tests/support/test_sum.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

/* Islands and holes need a long buffer, and have a case of their own. */
enum { SHORT_PATTERNS = ORACLE_ISLANDS };

/* The placements rotate, so that each type and each pattern is tried with all of them. */
static void every_type(void)
{
    for (size_t type = 0; type < oracle_type_count; type++) {
        for (size_t pattern = 0; pattern < SHORT_PATTERNS; pattern++) {
            test_sum_t sum = test_sum_make(oracle_types[type].handle, 2003, pattern);

            sum.seed = type;
            sum.placement = (type + pattern) % TEST_SUM_PLACEMENTS;
            test_sum_run(sum);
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
                test_sum_t sum = test_sum_make(types[type], counts[count], patterns[pattern]);

                sum.placement = (count + type + pattern) % TEST_SUM_PLACEMENTS;
                test_sum_run(sum);
            }
        }
    }
}

/* Each rank's buffers are misaligned by a different amount. */
static void unaligned(void)
{
    const MPI_Datatype types[] = {MPI_UINT16_T, MPI_FLOAT, MPI_INT64_T, MPI_C_DOUBLE_COMPLEX};

    for (size_t type = 0; type < WN_COUNT_OF(types); type++) {
        for (size_t slack = 1; slack <= 9; slack++) {
            test_sum_t sum = test_sum_make(types[type], 5001, ORACLE_PATCHWORK);

            sum.slack = slack + (size_t)test_rank;
            sum.placement = slack % TEST_SUM_PLACEMENTS;
            test_sum_run(sum);
        }
    }
}

static void each_rank_dense_in_turn(void)
{
    for (int rank = 0; rank < test_ranks; rank++) {
        test_sum_t sum = test_sum_make(MPI_DOUBLE, 150001, ORACLE_ONE_DENSE);

        sum.seed = (uint64_t)rank;
        sum.placement = rank % TEST_SUM_PLACEMENTS;
        test_sum_run(sum);
    }
}

static void long_buffers(void)
{
    static const oracle_pattern_t patterns[] = {ORACLE_DENSE, ORACLE_SCATTERED, ORACLE_PATCHWORK,
                                                ORACLE_ENDS,  ORACLE_EMPTY,     ORACLE_SIGN_BIT};

    for (size_t i = 0; i < WN_COUNT_OF(patterns); i++) {
        test_sum_t sum = test_sum_make(i % 2 ? MPI_FLOAT : MPI_DOUBLE, 750007, patterns[i]);

        sum.placement = i % TEST_SUM_PLACEMENTS;
        test_sum_run(sum);
    }
}

/* Passing one buffer as both arguments is erroneous, but common. If rank 0 alone passed the call
 * on, the others would wait for ever. */
static void one_buffer_given_twice(void)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, 5003, ORACLE_PATCHWORK);
    int rank;

    MPI_Comm_rank(sum.comm, &rank);
    sum.placement = TEST_SUM_IN_PLACE;
    test_sum_prepare(&sum);
    if (rank == 0) {
        sum.input = sum.receive.data;
    }
    test_sum_call(&sum);
    test_sum_check(&sum);
    test_sum_release(&sum);
}

/* The zeros of these patterns lie in the same pages on every rank, so they stay +0. */
static void zeros_are_not_written(void)
{
    static const oracle_pattern_t patterns[] = {ORACLE_EMPTY, ORACLE_ENDS, ORACLE_ISLANDS,
                                                ORACLE_HOLES};

    for (size_t i = 0; i < WN_COUNT_OF(patterns); i++) {
        test_sum_t sum = test_sum_make(MPI_FLOAT, 300007, patterns[i]);

        sum.placement = TEST_SUM_IN_PLACE;
        test_sum_prepare(&sum);
        test_expect(test_buffer_freeze_zeros(&sum.receive) > 0, "the input has no page of zeros");
        test_sum_call(&sum);
        test_sum_check(&sum);
        test_sum_release(&sum);
    }
}

#if defined(__x86_64__)
/* Flush to zero, denormals are zero, and round toward zero. */
enum { ODD_MODE = 0x8000 | 0x0040 | 0x6000, EXCEPTION_FLAGS = 0x3f };

static void callers_float_mode(void)
{
    for (size_t i = 0; i < 4; i++) {
        test_sum_t sum = test_sum_make(i % 2 ? MPI_FLOAT : MPI_DOUBLE, 70001,
                                       i < 2 ? ORACLE_DENORMALS : ORACLE_DENSE);
        unsigned usual = _mm_getcsr();

        test_sum_prepare(&sum);
        _mm_setcsr(usual | ODD_MODE);
        test_sum_call(&sum);
        unsigned changed = (_mm_getcsr() ^ (usual | ODD_MODE)) & ~(unsigned)EXCEPTION_FLAGS;
        _mm_setcsr(usual);

        test_expect(changed == 0, "the call changed bits %#x of MXCSR", changed);
        test_sum_check(&sum);
        test_sum_release(&sum);
    }
}
#endif

#ifdef HAVE_MPI_ALLREDUCE_C
static void large_count_entry_point(void)
{
    for (size_t type = 0; type < oracle_type_count; type++) {
        test_sum_t sum = test_sum_make(oracle_types[type].handle, 3001, ORACLE_PATCHWORK);

        sum.placement = type % TEST_SUM_PLACEMENTS;
        test_sum_prepare(&sum);
        MPI_Allreduce_c(sum.input, sum.receive.data, (MPI_Count)sum.count, sum.type->handle,
                        MPI_SUM, sum.comm);
        test_count(TEST_ELIGIBLE);
        test_sum_check(&sum);
        test_sum_release(&sum);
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
