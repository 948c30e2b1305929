/* Sums of every size on communicators that lie on one host, for the default settings. */
#include "mpi_tests/support/test_sum.h"

#include <dlfcn.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIVE_COMMUNICATORS = 10000, LARGE_COUNT = 600000 };

static void sum_on(MPI_Comm comm, MPI_Datatype type, size_t count)
{
    static uint64_t seed;
    test_sum_t sum = test_sum_make(type, count, ORACLE_DENSE);

    sum.comm = comm;
    sum.seed = seed++;
    sum.placement = seed % TEST_SUM_PLACEMENTS;
    test_sum_run(sum);
}

static void every_size(void)
{
    static const size_t sizes[] = {0, 16, 48, 64, 80, 1008, 8192, 8208, 16384, 16400, 100000};

    for (const oracle_type_t *type = oracle_types; type < oracle_types + oracle_type_count;
         type++) {
        for (size_t i = 0; i < WN_COUNT_OF(sizes); i++) {
            sum_on(MPI_COMM_WORLD, type->handle, sizes[i] / (type->lanes * type->lane_size));
        }
    }
}

/* These two are of integers, so that the real MPI's sum is the oracle's too. */
static void small(void)
{
    sum_on(MPI_COMM_WORLD, MPI_UNSIGNED, 2);
}

static void large(void)
{
    sum_on(MPI_COMM_WORLD, MPI_UNSIGNED, LARGE_COUNT);
}

static void sum_ranks(MPI_Comm comm)
{
    int values[] = {1, test_rank};
    int ranks;

    MPI_Comm_size(comm, &ranks);
    test_count(TEST_ELIGIBLE);
    MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INT, MPI_SUM, comm);
    test_expect(values[0] == ranks, "the sum of %d ones is %d", ranks, values[0]);
}

/* Rank 0 frees each communicator at once, and the others only much later. */
static void many_communicators(void)
{
    static MPI_Comm comms[LIVE_COMMUNICATORS];

    for (int i = 0; i < LIVE_COMMUNICATORS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        sum_ranks(comms[i]);
    }
    for (int i = 0; i < LIVE_COMMUNICATORS; i++) {
        sum_ranks(comms[i]);
        if (i % 100 == 0) {
            sum_on(comms[i], MPI_FLOAT, i + 1);
        }
        if (test_rank == 0) {
            MPI_Comm_free(&comms[i]);
        }
    }
    for (int i = 0; i < LIVE_COMMUNICATORS; i++) {
        if (test_rank != 0) {
            MPI_Comm_free(&comms[i]);
        }
        if (i % 100 == 0) {
            MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
            sum_on(comms[i], MPI_FLOAT, i + 1);
            MPI_Comm_free(&comms[i]);
        }
    }
}

static int sum_when_deleted(MPI_Comm comm, WN_UNUSED int key, WN_UNUSED void *value,
                            WN_UNUSED void *extra)
{
    sum_ranks(comm);
    return MPI_SUCCESS;
}

/* Our attribute is older than Winnow's, and so is deleted after it. The next communicator has the
 * same handle, and other ranks. */
static void sum_in_delete_callback(void)
{
    MPI_Comm comm;
    int key;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_when_deleted, &key, NULL);
    for (int parts = 1; parts <= 2; parts++) {
        MPI_Comm_split(MPI_COMM_WORLD, test_rank % parts, 0, &comm);
        MPI_Comm_set_attr(comm, key, NULL);
        sum_ranks(comm);
        MPI_Comm_free(&comm);
    }
    MPI_Comm_free_keyval(&key);
}

/* Rank 0 always comes last, and calls the MPI only through its sums. */
static void late_sender(void)
{
    static char message[1 << 20];
    MPI_Request request;
    int has_arrived = 0;

    if (test_rank == 0) {
        MPI_Isend(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
    } else {
        MPI_Irecv(message, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
    }
    for (int turn = 0; turn < 2000 && !has_arrived; turn++) {
        if (test_rank == 0) {
            test_sleep_ms(2);
        } else {
            MPI_Test(&request, &has_arrived, MPI_STATUS_IGNORE);
        }
        test_count(TEST_ELIGIBLE);
        MPI_Allreduce(MPI_IN_PLACE, &has_arrived, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    test_expect(has_arrived, "the message has not moved");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The integers stay in Winnow's buffers, and look like signalling NaNs. */
static void no_stray_exceptions(void)
{
    int64_t integers[32];
    double reals[9] = {0};

    for (int turn = 0; turn < 4; turn++) {
        for (size_t i = 0; i < WN_COUNT_OF(integers); i++) {
            integers[i] = INT64_C(0x7ff0000000000001);
        }
        test_count(TEST_ELIGIBLE);
        MPI_Allreduce(MPI_IN_PLACE, integers, 32, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    }
    feclearexcept(FE_INVALID);
    test_count(TEST_ELIGIBLE);
    MPI_Allreduce(MPI_IN_PLACE, reals, 9, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    test_expect(!fetestexcept(FE_INVALID), "a sum of zeros has raised FE_INVALID");
}

static void by_halves(void)
{
    MPI_Comm half;

    MPI_Comm_split(MPI_COMM_WORLD, 2 * test_rank / test_ranks, 0, &half);
    sum_on(half, MPI_FLOAT, 2);
    sum_on(half, MPI_FLOAT, LARGE_COUNT);
    MPI_Comm_free(&half);
}

/* For a WINNOW_THRESHOLD of 1. */
static void tiny_values(void)
{
    static float values[LARGE_COUNT];
    static const int counts[] = {2, 100000, LARGE_COUNT};

    for (size_t i = 0; i < WN_COUNT_OF(counts); i++) {
        values[0] = 0.25F;
        test_count(TEST_ELIGIBLE);
        MPI_Allreduce(MPI_IN_PLACE, values, counts[i], MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        test_expect(values[0] == (counts[i] == LARGE_COUNT ? 0 : 0.25F * (float)test_ranks),
                    "a sum of %d floats gives %g", counts[i], values[0]);
    }
}

static void last_is_late(void)
{
    test_sleep_ms(test_rank == test_ranks - 1 ? 2200 : 0);
}

/* The last rank loads the library TEST_RUNTIME, after one that is of no concern. */
static void load_runtime(void)
{
    if (test_rank == test_ranks - 1) {
        test_expect(dlopen("libanl.so.1", RTLD_NOW) != NULL, "there is no libanl");
        test_expect(dlopen(getenv("TEST_RUNTIME"), RTLD_NOW) != NULL, "there is no runtime");
    }
}

#ifdef __x86_64__
static volatile sig_atomic_t instructions;

static void on_step(WN_UNUSED int number)
{
    instructions++;
}

/* While the trap flag is set, the processor raises SIGTRAP after each instruction. */
static __attribute__((noinline)) void toggle_trap_flag(void)
{
    __asm__ volatile("pushfq; xorq $0x100, (%%rsp); popfq" : : : "memory", "cc");
}

/* Rank 0 comes last, and so does not wait. The fewest of a few tries leaves out any that did. */
static void count_instructions(void)
{
    double input = 1;
    double output;
    int fewest = INT32_MAX;

    signal(SIGTRAP, on_step);
    for (int turn = 0; turn < 2004; turn++) {
        bool is_counted = test_rank == 0 && turn >= 2000;

        test_sleep_ms(is_counted ? 50 : 0);
        test_count(TEST_ELIGIBLE);
        instructions = 0;
        if (is_counted) {
            toggle_trap_flag();
        }
        MPI_Allreduce(&input, &output, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (is_counted) {
            toggle_trap_flag();
            fewest = WN_MIN(fewest, instructions);
        }
        test_expect(output == test_ranks, "the sum is %g", output);
    }
    if (test_rank == 0) {
        printf("%d instructions\n", fewest);
    }
}
#endif

static const test_case_t cases[] = {
    {"every_size", every_size},
    {"small", small},
    {"large", large},
    {"many_communicators", many_communicators},
    {"sum_in_delete_callback", sum_in_delete_callback},
    {"late_sender", late_sender},
    {"no_stray_exceptions", no_stray_exceptions},
    {"by_halves", by_halves},
    {"tiny_values", tiny_values},
    {"last_is_late", last_is_late},
    {"load_runtime", load_runtime},
#ifdef __x86_64__
    {"count_instructions", count_instructions},
#endif
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
