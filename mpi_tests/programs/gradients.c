/* Sums of data like gradients: dense, with few exponents, and in places very small. The oracle
 * drops what WINNOW_THRESHOLD says, if that is set. */
#include "mpi_tests/support/harness.h"
#include "mpi_tests/support/test_buffer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 500009, BLOCK = 16 };

static float threshold;

static uint32_t mix(size_t index, int rank)
{
    uint64_t bits = (index * 64 + rank + 1) * UINT64_C(0x9e3779b97f4a7c15);

    return (uint32_t)((bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

/* A third of the blocks are under 2^-10. A few of those hide one value that is not. */
static float input_of(size_t index, int rank)
{
    static const float surprises[] = {NAN, -INFINITY, -0x1.0002p-10F, 0x1p-10F};
    uint32_t kind = mix(index / BLOCK / 32, rank + 16) % 3;
    uint32_t surprise = mix(index, rank + 32) % 20000;
    float value = (float)(int32_t)mix(index, rank) * 0x1p-31F;

    if (kind > 0) {
        return value;
    }
    return surprise < WN_COUNT_OF(surprises) ? surprises[surprise] : value * 0x1p-10F;
}

static bool block_is_dropped(size_t first, int rank)
{
    for (size_t i = first; i < WN_MIN(first + BLOCK, COUNT); i++) {
        if (!(fabsf(input_of(i, rank)) <= threshold)) {
            return false;
        }
    }
    return true;
}

/* Gives the number of rank 0's values that are dropped. */
static size_t expect_sums(const float *sums)
{
    size_t dropped = 0;
    size_t wrong = 0;

    for (size_t first = 0; first < COUNT; first += BLOCK) {
        size_t count = WN_MIN(BLOCK, COUNT - first);
        float expected[BLOCK] = {0};

        for (int rank = 0; rank < test_ranks; rank++) {
            bool is_dropped = block_is_dropped(first, rank);

            dropped += rank == 0 && is_dropped ? count : 0;
            for (size_t i = 0; i < count && !is_dropped; i++) {
                expected[i] += input_of(first + i, rank);
            }
        }
        for (size_t i = 0; i < count; i++) {
            wrong += isnan(expected[i]) ? !isnan(sums[first + i]) : sums[first + i] != expected[i];
        }
    }
    test_expect(wrong == 0, "%zu sums are wrong", wrong);
    return dropped;
}

static void floats(void)
{
    const char *setting = getenv("WINNOW_THRESHOLD");
    size_t dropped = 0;

    threshold = setting != NULL ? strtof(setting, NULL) : 0;
    for (int turn = 0; turn < 2; turn++) {
        test_buffer_t send = test_buffer_create(COUNT * sizeof(float), 0);
        test_buffer_t receive = test_buffer_create(COUNT * sizeof(float), 0);
        bool is_in_place = (turn + test_rank) % 2;

        for (size_t i = 0; i < COUNT; i++) {
            ((float *)(is_in_place ? receive : send).data)[i] = input_of(i, test_rank);
        }
        test_buffer_freeze(&send);
        MPI_Allreduce(is_in_place ? MPI_IN_PLACE : send.data, receive.data, COUNT, MPI_FLOAT,
                      MPI_SUM, MPI_COMM_WORLD);
        test_count(TEST_ELIGIBLE);
        dropped += expect_sums((float *)receive.data);
        test_buffer_destroy(&send);
        test_buffer_destroy(&receive);
    }
    if (test_rank == 0) {
        printf("dropped %zu bytes\n", dropped * sizeof(float));
    }
}

/* Integers must never be dropped, although their bits, read as floats, would be under any
 * threshold. */
static void integers(void)
{
    static int values[COUNT];
    size_t wrong = 0;

    for (size_t i = 0; i < COUNT; i++) {
        values[i] = 1;
    }
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    test_count(TEST_ELIGIBLE);
    for (size_t i = 0; i < COUNT; i++) {
        wrong += values[i] != test_ranks;
    }
    test_expect(wrong == 0, "%zu sums of integers are wrong", wrong);
}

static const test_case_t cases[] = {{"floats", floats}, {"integers", integers}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
