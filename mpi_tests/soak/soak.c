/* Long runs. Each rank prints its use of memory and descriptors at intervals, and the test checks
 * that it stays flat. */
#include "mpi_tests/support/test_sum.h"
#include "mpi_tests/support/usage.h"

#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 6, SAMPLES = 20, LOG_COUNT_MAX = 20 };

/* Every rank draws the same random numbers. */
static unsigned short seed[3] = {1, 2, 3};
static long communicators;

static size_t draw(size_t bound)
{
    return (size_t)nrand48(seed) % bound;
}

static void slot_clear(MPI_Comm *slot)
{
    if (*slot != MPI_COMM_NULL) {
        MPI_Comm_free(slot);
    }
}

/* Makes a duplicate of the world, or splits its ranks at random into two communicators. */
static void slot_renew(MPI_Comm *slot)
{
    size_t colours = draw((size_t)1 << test_ranks);

    slot_clear(slot);
    communicators++;
    if (draw(2) == 0) {
        MPI_Comm_dup(MPI_COMM_WORLD, slot);
    } else {
        MPI_Comm_split(MPI_COMM_WORLD, (int)(colours >> test_rank & 1), test_rank, slot);
    }
}

static void sum_anything(MPI_Comm comm)
{
    test_sum_t sum = {.comm = comm, .type = &oracle_types[draw(oracle_type_count)]};

    sum.count = 1 + draw((size_t)1 << draw(LOG_COUNT_MAX + 1));
    sum.pattern = draw(ORACLE_PATTERNS);
    sum.seed = draw(1 << 30);
    sum.placement = draw(TEST_SUM_PLACEMENTS);
    sum.slack = draw(8);
    test_sum_run(sum);
}

static bool is_past(double deadline)
{
    int is_over = MPI_Wtime() >= deadline;

    PMPI_Bcast(&is_over, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return is_over;
}

/* Frees all the communicators that it made before it returns, so that the samples are
 * comparable. */
static void churn_until(double deadline)
{
    MPI_Comm slots[SLOTS];

    for (int i = 0; i < SLOTS; i++) {
        slots[i] = MPI_COMM_NULL;
        slot_renew(&slots[i]);
    }
    while (!is_past(deadline)) {
        slot_renew(&slots[draw(SLOTS)]);
        for (int i = 0; i < 8; i++) {
            sum_anything(i == 0 ? MPI_COMM_WORLD : slots[draw(SLOTS)]);
        }
    }
    for (int i = 0; i < SLOTS; i++) {
        slot_clear(&slots[i]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void churn(void)
{
    const char *seconds = getenv("TEST_SECONDS");
    double start = MPI_Wtime();

    if (seconds == NULL) {
        test_abort("TEST_SECONDS is not set");
    }
    for (int sample = 1; sample <= SAMPLES; sample++) {
        churn_until(start + strtod(seconds, NULL) * sample / SAMPLES);

        usage_t usage = usage_now();
        printf("{\"rank\": %d, \"communicators\": %ld, \"heap_kib\": %ld, \"resident_kib\": %ld, "
               "\"descriptors\": %ld, \"mappings\": %ld}\n",
               test_rank, communicators, usage.heap_bytes / 1024, usage.resident_kib,
               usage.descriptors, usage.mappings);
        fflush(stdout);
    }
}

/* One run of 256 in every @period is filled. */
static uint32_t large_value(size_t index, size_t period)
{
    return index / 256 % period == 0 ? (uint32_t)index | 1 : 0;
}

static double sum_large(uint32_t *values, size_t count, size_t period)
{
    size_t wrong = 0;

    for (size_t i = 0; i < count; i++) {
        values[i] = large_value(i, period);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    double start = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    test_count(TEST_ELIGIBLE);
    for (size_t i = 0; i < count; i++) {
        wrong += values[i] != large_value(i, period) * test_ranks;
    }
    test_expect(wrong == 0, "%zu sums are wrong", wrong);
    return seconds;
}

/* The whole buffer is resident from the start, so any growth of the peak is due to Winnow. */
static void growth(void)
{
    static const size_t sizes_mib[] = {128, 256, 640, 1280};
    size_t most = sizes_mib[WN_COUNT_OF(sizes_mib) - 1] * WN_MIB;
    volatile uint8_t *buffer = malloc(most);

    if (buffer == NULL) {
        test_abort("out of memory");
    }
    for (size_t i = 0; i < most; i += 4096) {
        buffer[i] = 1;
    }

    usage_t before = usage_now();
    for (size_t i = 0; i < WN_COUNT_OF(sizes_mib); i++) {
        size_t count = sizes_mib[i] * WN_MIB / sizeof(uint32_t);
        double sparse = 1e9, dense = 1e9;

        for (int round = 0; round < 3; round++) {
            double seconds = sum_large((uint32_t *)buffer, count, 100);

            sparse = WN_MIN(sparse, seconds);
            seconds = sum_large((uint32_t *)buffer, count, 1);
            dense = WN_MIN(dense, seconds);
        }
        printf("{\"rank\": %d, \"mib\": %zu, \"sparse_ms\": %.1f, \"dense_ms\": %.1f, "
               "\"peak_kib\": %ld}\n",
               test_rank, sizes_mib[i], 1e3 * sparse, 1e3 * dense, usage_since(before).peak_kib);
        fflush(stdout);
    }
    free((void *)buffer);
}

static const test_case_t cases[] = {{"churn", churn}, {"growth", growth}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
