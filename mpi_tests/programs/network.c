/* Sums across hosts with the default settings, and on many communicators. */
#include "mpi_tests/support/test_sum.h"

#include <glob.h>

enum { LARGE_COUNT = 1 << 20, SMALL_COUNT = 1 << 14, LIVE_COMMUNICATORS = 1500 };

/* These are of integers, so that the real MPI's sum is the oracle's too. */
static void sum_on(MPI_Comm comm, size_t count)
{
    test_sum_t sum = test_sum_make(MPI_UNSIGNED, count, ORACLE_DENSE);

    sum.comm = comm;
    test_sum_run(sum);
}

static void under_64k(void)
{
    sum_on(MPI_COMM_WORLD, SMALL_COUNT - 1);
}

static void small(void)
{
    sum_on(MPI_COMM_WORLD, SMALL_COUNT);
}

static void large(void)
{
    sum_on(MPI_COMM_WORLD, LARGE_COUNT);
}

/* For a WINNOW_THRESHOLD of 1. */
static void tiny_values(void)
{
    static float values[LARGE_COUNT];

    for (int count = SMALL_COUNT; count <= LARGE_COUNT; count *= LARGE_COUNT / SMALL_COUNT) {
        values[0] = 0.25F;
        test_count(TEST_ELIGIBLE);
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        test_expect(values[0] == (count == LARGE_COUNT ? 0 : 0.25F * (float)test_ranks),
                    "a sum of %d floats gives %g", count, values[0]);
    }
}

static void last_is_late(void)
{
    test_sleep_ms(test_rank == test_ranks - 1 ? 2200 : 0);
}

static size_t count_descriptors(void)
{
    glob_t found;

    glob("/proc/self/fd/*", 0, NULL, &found);

    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void communicators_in_turn(void)
{
    size_t descriptors = 0;

    for (int turn = 0; turn < 6; turn++) {
        MPI_Comm comm;

        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        sum_on(comm, LARGE_COUNT / 4);
        MPI_Comm_free(&comm);
        descriptors = turn == 1 ? count_descriptors() : descriptors;
    }
    test_expect(count_descriptors() <= descriptors, "%zu descriptors have become %zu", descriptors,
                count_descriptors());
}

/* Only rank 0 has a descriptor for each lane, which is its control connection. */
static void live_communicators(void)
{
    MPI_Comm comms[5];
    size_t descriptors = 0;

    for (size_t i = 0; i < WN_COUNT_OF(comms); i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        sum_on(comms[i], LARGE_COUNT / 4);
        descriptors = i == 0 ? count_descriptors() : descriptors + (test_rank == 0);
    }
    test_expect(count_descriptors() <= descriptors, "%zu descriptors, where %zu would do",
                count_descriptors(), descriptors);
    for (size_t i = 0; i < WN_COUNT_OF(comms); i++) {
        sum_on(comms[i], LARGE_COUNT / 4);
        MPI_Comm_free(&comms[i]);
    }
}

static void overlapping_communicators(void)
{
    MPI_Comm comm;

    large();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    sum_on(comm, LARGE_COUNT);
    MPI_Comm_free(&comm);
    test_sleep_ms(200);
    large();
}

/* MPICH has room for about 2,000 communicators, so Winnow cannot take one for each of these. */
static void many_communicators(void)
{
    static MPI_Comm comms[LIVE_COMMUNICATORS];

    for (int i = 0; i < LIVE_COMMUNICATORS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        sum_on(comms[i], 3);
    }
    for (int i = 0; i < LIVE_COMMUNICATORS; i++) {
        MPI_Comm_free(&comms[i]);
    }
}

static uint32_t share_bits(size_t index, bool is_summed)
{
    static const uint32_t odd[][2] = {{0x80000000, 0}, {0xffc00123, 0x7fc00000}, {1, 1}};

    return index % 101 < WN_COUNT_OF(odd) ? odd[index % 101][is_summed] : 0x3f800000 + index;
}

/* Each rank fills its own share, with some -0.0, NaNs and denormals, and the sum gathers them. */
static void own_shares(void)
{
    static uint32_t bits[LARGE_COUNT];
    size_t wrong = 0;

    for (size_t i = 0; i < LARGE_COUNT; i++) {
        bits[i] = i * test_ranks / LARGE_COUNT == (size_t)test_rank ? share_bits(i, false) : 0;
    }
    test_count(TEST_ELIGIBLE);
    MPI_Allreduce(MPI_IN_PLACE, bits, LARGE_COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    for (size_t i = 0; i < LARGE_COUNT; i++) {
        wrong += bits[i] != share_bits(i, true);
    }
    test_expect(wrong == 0, "%zu sums have the wrong bits", wrong);
}

static const test_case_t cases[] = {
    {"under_64k", under_64k},
    {"small", small},
    {"large", large},
    {"tiny_values", tiny_values},
    {"last_is_late", last_is_late},
    {"communicators_in_turn", communicators_in_turn},
    {"live_communicators", live_communicators},
    {"overlapping_communicators", overlapping_communicators},
    {"many_communicators", many_communicators},
    {"own_shares", own_shares},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
