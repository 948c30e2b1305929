/* winnow.h, in a program that links to the library. Winnow's own counters say where a call went. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <winnow.h>

#include "mpi_tests/support/harness.h"
#include "mpi_tests/support/test_buffer.h"
#include "unit_tests/half.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

typedef enum { PASSED, OFFLOADED } route_t;

typedef struct {
    winnow_type_t type;
    size_t count;
    bool in_place;
    size_t block_size; /* 0 for dense data */
    bool has_bitmap;
    bool hides_zeros; /* for blocks of one page: those that all ranks lack are unreadable */
    bool is_native;   /* goes through MPI_Allreduce, as the MPI's own fp16 */
    route_t route;
} sum_t;

static const size_t sizes[] = {1, 2, 4, 8, 4, 8, 2, 2};

static bool is_half(winnow_type_t type)
{
    return type == WINNOW_FLOAT16 || type == WINNOW_BFLOAT16;
}

static uint64_t scramble(uint64_t index, int rank)
{
    uint64_t bits = (index * 64 + (uint64_t)rank + 1) * UINT64_C(6364136223846793005);

    return (bits ^ bits >> 29) * UINT64_C(6364136223846793005);
}

static bool has_block(size_t block, int rank)
{
    return scramble(block, rank) >> 62 == 0;
}

static uint64_t bits_of_real(winnow_type_t type, double value)
{
    float single = (float)value;
    uint64_t bits = 0;

    if (is_half(type)) {
        return half_bits((wn_type_t)type, value);
    }
    memcpy(&bits, type == WINNOW_FLOAT32 ? (void *)&single : (void *)&value, sizes[type]);
    return bits;
}

/* The total over ranks @first to @last. Integers use all their bits, so that they wrap. Reals are
 * small whole numbers, exact in any order. */
static uint64_t element_of(const sum_t *sum, size_t index, int first, int last)
{
    uint64_t integer = 0;
    double real = 0;

    for (int rank = first; rank <= last; rank++) {
        if (sum->block_size == 0 || has_block(index / sum->block_size, rank)) {
            integer += scramble(index, rank);
            real += (double)(scramble(index, rank) >> 59) - 16;
        }
    }
    return sum->type <= WINNOW_INT64 ? integer : bits_of_real(sum->type, real);
}

static void fill(const sum_t *sum, unsigned char *data, int first, int last)
{
    for (size_t i = 0; i < sum->count; i++) {
        uint64_t element = element_of(sum, i, first, last);

        memcpy(data + i * sizes[sum->type], &element, sizes[sum->type]);
    }
}

static test_buffer_t bitmap_create(const sum_t *sum)
{
    size_t blocks = sum->has_bitmap ? wn_div_up(sum->count, sum->block_size) : 1;
    test_buffer_t bitmap = test_buffer_create(wn_div_up(blocks, 8), 0);

    memset(bitmap.data, 0, bitmap.size);
    for (size_t block = 0; block < blocks; block++) {
        bitmap.data[block / 8] |= (unsigned char)(has_block(block, test_rank) << block % 8);
    }
    test_buffer_freeze(&bitmap);
    return bitmap;
}

static void protect_common_zeros(const sum_t *sum, unsigned char *data, int access)
{
    size_t page = sum->block_size * sizes[sum->type];
    size_t changed = 0;

    for (size_t block = 0; block < sum->count / sum->block_size; block++) {
        bool is_used = false;

        for (int rank = 0; rank < test_ranks; rank++) {
            is_used |= has_block(block, rank);
        }
        changed += !is_used && mprotect(data + block * page, page, access) == 0;
    }
    test_expect(changed > 0, "no page was hidden");
}

static MPI_Datatype native_half(void)
{
#ifdef MPIX_C_FLOAT16
    return MPIX_C_FLOAT16;
#else
    return MPI_DATATYPE_NULL;
#endif
}

static void call(const sum_t *sum, const void *source, void *target)
{
    test_buffer_t bitmap = bitmap_create(sum);
    winnow_blocks_t blocks = {bitmap.data, sum->block_size};
    uint64_t offloaded = winnow_counter(WINNOW_CALLS_OFFLOADED);
    uint64_t passed = winnow_counter(WINNOW_CALLS_PASSED);
    int error = sum->is_native ? MPI_Allreduce(source, target, (int)sum->count, native_half(),
                                               MPI_SUM, MPI_COMM_WORLD)
                               : winnow_allreduce(source, target, sum->count, sum->type,
                                                  sum->has_bitmap ? &blocks : NULL, MPI_COMM_WORLD);

    test_count(sum->route == OFFLOADED ? TEST_ELIGIBLE : TEST_INELIGIBLE);
    test_expect(error == MPI_SUCCESS, "error %d", error);
    test_expect(winnow_counter(WINNOW_CALLS_OFFLOADED) - offloaded == (sum->route == OFFLOADED) &&
                    winnow_counter(WINNOW_CALLS_PASSED) - passed == (sum->route == PASSED),
                "%zu of type %d went the wrong way", sum->count, sum->type);
    test_buffer_destroy(&bitmap);
}

static void run(sum_t sum)
{
    size_t bytes = sum.count * sizes[sum.type];
    test_buffer_t source = test_buffer_create(bytes, 0);
    test_buffer_t target = test_buffer_create(bytes, 0);
    test_buffer_t expected = test_buffer_create(bytes, 0);

    fill(&sum, expected.data, 0, test_ranks - 1);
    fill(&sum, sum.in_place ? target.data : source.data, test_rank, test_rank);
    test_buffer_freeze(&source);
    if (sum.hides_zeros) {
        protect_common_zeros(&sum, sum.in_place ? target.data : source.data, PROT_NONE);
    }
    call(&sum, sum.in_place ? MPI_IN_PLACE : source.data, target.data);
    if (sum.hides_zeros) {
        protect_common_zeros(&sum, target.data, PROT_READ);
    }
    test_expect(memcmp(target.data, expected.data, bytes) == 0 && test_buffer_is_intact(&target),
                "wrong sum of %zu of type %d, in place %d, in blocks of %zu", sum.count, sum.type,
                sum.in_place, sum.block_size);
    test_buffer_destroy(&source);
    test_buffer_destroy(&target);
    test_buffer_destroy(&expected);
}

static void run_every_type(size_t count, route_t of_halves, route_t of_others)
{
    for (int i = 0; i < 2 * (int)WN_COUNT_OF(sizes); i++) {
        winnow_type_t type = (winnow_type_t)(i / 2);

        run((sum_t){.type = type,
                    .count = count,
                    .in_place = i % 2,
                    .route = is_half(type) ? of_halves : of_others});
    }
}

static void every_type(void)
{
    run_every_type(0, OFFLOADED, OFFLOADED);
    run_every_type(3, OFFLOADED, OFFLOADED);
    run_every_type(150001, OFFLOADED, OFFLOADED);
}

/* This case needs the default WINNOW_MIN_BYTES. */
static void small(void)
{
    run_every_type(3, OFFLOADED, PASSED);
    run_every_type(5001, OFFLOADED, PASSED);
}

/* This case needs a job that offloads nothing. */
static void all_passed(void)
{
    run_every_type(0, PASSED, PASSED);
    run_every_type(3, PASSED, PASSED);
    run_every_type(50001, PASSED, PASSED);
    run((sum_t){.type = WINNOW_BFLOAT16, .count = 9001, .block_size = 7, .has_bitmap = true});
}

/* The other ranks each add 1, which is half a unit in the last place of rank 0's value. A sum that
 * rounded after each rank would lose them all. */
static void halves_round_once(void)
{
    for (winnow_type_t type = WINNOW_FLOAT16; type <= WINNOW_BFLOAT16; type++) {
        double large = 2 << half_fraction_bits((wn_type_t)type);
        uint16_t half = (uint16_t)bits_of_real(type, test_rank == 0 ? large : 1);

        call(&(sum_t){.type = type, .count = 1, .route = OFFLOADED}, &half, &half);
        test_expect(half == bits_of_real(type, large + test_ranks - 1), "got %04x", half);
    }
}

/* First all ranks pass a bitmap, then only the even ranks, and then only the odd ones. */
static void bitmaps(void)
{
    static const size_t block_sizes[] = {1, 7, 64, 1000, 40001};

    for (int i = 0; i < 30; i++) {
        run((sum_t){.type = (winnow_type_t)(i / 2 % WN_COUNT_OF(sizes)),
                    .count = 100003,
                    .in_place = i % 2,
                    .block_size = block_sizes[i % WN_COUNT_OF(block_sizes)],
                    .has_bitmap = i % 3 == 0 || i % 3 == 1 + test_rank % 2,
                    .route = OFFLOADED});
    }
}

static void unflagged_pages_are_not_read(void)
{
    for (int i = 0; i < 2 * (int)WN_COUNT_OF(sizes); i++) {
        size_t per_page = (size_t)sysconf(_SC_PAGESIZE) / sizes[i / 2];

        run((sum_t){.type = (winnow_type_t)(i / 2),
                    .count = 100 * per_page,
                    .in_place = i % 2,
                    .block_size = per_page,
                    .has_bitmap = true,
                    .hides_zeros = true,
                    .route = OFFLOADED});
    }
}

static void native_halves(void)
{
    if (native_half() == MPI_DATATYPE_NULL) {
        puts("this MPI has no half type");
        return;
    }
    for (int i = 0; i < 4; i++) {
        run((sum_t){.type = WINNOW_FLOAT16,
                    .count = i < 2 ? 5 : 150001,
                    .in_place = i % 2,
                    .is_native = true,
                    .route = OFFLOADED});
    }
}

static void expect_growth(const uint64_t *before, winnow_counter_t counter, uint64_t least,
                          uint64_t most)
{
    uint64_t growth = winnow_counter(counter) - before[counter];

    test_expect(growth >= least && growth <= most, "counter %d grew by %" PRIu64, counter, growth);
}

/* This goes through MPI_Allreduce, which a program that links Winnow also offloads. */
static void counters(void)
{
    static float values[6 * WN_KIB * 16];
    uint64_t ring = 2 * sizeof(values) * (test_ranks - 1) / test_ranks;
    uint64_t nonzero = WN_COUNT_OF(values) / WN_KIB * sizeof(float);
    uint64_t before[WINNOW_NANOSECONDS + 1];

    for (size_t i = 0; i < WN_COUNT_OF(values); i += WN_KIB) {
        values[i] = 1;
    }
    for (size_t i = 0; i < WN_COUNT_OF(before); i++) {
        before[i] = winnow_counter((winnow_counter_t)i);
    }
    MPI_Allreduce(MPI_IN_PLACE, values, WN_COUNT_OF(values), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    test_count(TEST_ELIGIBLE);
    test_expect(values[WN_KIB] == (float)test_ranks, "wrong sum");
    expect_growth(before, WINNOW_CALLS_OFFLOADED, 1, 1);
    expect_growth(before, WINNOW_CALLS_PASSED, 0, 0);
    expect_growth(before, WINNOW_BYTES_REDUCED, sizeof(values), sizeof(values));
    expect_growth(before, WINNOW_BYTES_NONZERO, nonzero, nonzero);
    expect_growth(before, WINNOW_BYTES_SENT, nonzero / 2, ring / 10);
    expect_growth(before, WINNOW_BYTES_DENSE_RING, ring, ring);
    expect_growth(before, WINNOW_NANOSECONDS, 1, UINT64_MAX);
    test_expect(winnow_counter((winnow_counter_t)WN_COUNT_OF(before)) == 0, "an unknown counter");
}

static void version(void)
{
    printf("version %s\n", winnow_version());
}

enum { THIN_COUNT = 50021, THIN_BLOCK = 48, THIN_K = 50, THIN_STEPS = 3 };

/* @owed is the total of all inputs so far, less the total of all results. The values are whole
 * numbers, so it is exact. */
static void sparsified_step(const winnow_sparsify_options_t *options, float *residual, float *owed)
{
    static float data[THIN_COUNT];
    static float held[THIN_COUNT];
    static uint32_t first_ranks[THIN_COUNT];
    uint8_t bitmap[THIN_COUNT / THIN_BLOCK / 8 + 1];
    size_t wrong = 0;

    for (size_t i = 0; i < THIN_COUNT; i++) {
        for (int rank = 0; rank < test_ranks; rank++) {
            float term = (float)(scramble(i + options->step * THIN_COUNT, rank) >> 54) - 512;

            owed[i] += term;
            if (rank == test_rank) {
                data[i] = term;
            }
        }
    }

    int64_t kept = winnow_sparsify(data, residual, THIN_COUNT, WINNOW_FLOAT32, options, bitmap);
    test_expect(options->method == WINNOW_KEEP_ABOVE ? kept > 0 && kept < THIN_COUNT / THIN_BLOCK
                                                     : kept == THIN_K,
                "method %d kept %" PRId64 " blocks", options->method, kept);
    winnow_allreduce(MPI_IN_PLACE, data, THIN_COUNT, WINNOW_FLOAT32,
                     &(winnow_blocks_t){bitmap, THIN_BLOCK}, MPI_COMM_WORLD);
    test_count(TEST_ELIGIBLE);

    PMPI_Allreduce(residual, held, THIN_COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    for (size_t i = 0; i < THIN_COUNT; i++) {
        owed[i] -= data[i];
        wrong += owed[i] != held[i];
    }
    test_expect(wrong == 0, "method %d lost %zu elements", options->method, wrong);
    memcpy(first_ranks, data, sizeof data);
    PMPI_Bcast(first_ranks, THIN_COUNT, MPI_UINT32_T, 0, MPI_COMM_WORLD);
    test_expect(memcmp(first_ranks, (void *)data, sizeof data) == 0, "rank 0 has other bits");
}

static void sparsified(void)
{
    static float residual[THIN_COUNT];
    static float owed[THIN_COUNT];
    winnow_sparsify_options_t options = {.block_size = THIN_BLOCK, .k = THIN_K, .threshold = 510};

    for (int method = WINNOW_KEEP_TOP_K; method <= WINNOW_KEEP_ABOVE; method++) {
        options.method = (winnow_method_t)method;
        memset(residual, 0, sizeof residual);
        memset(owed, 0, sizeof owed);
        for (options.step = 0; options.step < THIN_STEPS; options.step++) {
            sparsified_step(&options, residual, owed);
        }
    }
    test_expect(winnow_sparsify(owed, residual, THIN_COUNT, WINNOW_INT32, &options, NULL) ==
                    WINNOW_BAD_ARGUMENT,
                "integers were sparsified");
}

static int raised;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
static void note_error(WN_UNUSED MPI_Comm *comm, int *error, ...)
{
    raised = *error;
}

static void expect_refusal(int error, int expected)
{
    int class;

    MPI_Error_class(error, &class);
    test_count(TEST_REFUSED);
    test_expect(class == expected && raised == error, "gave %d and raised %d, not class %d", error,
                raised, expected);
    raised = MPI_SUCCESS;
}

/* test_api.py lists the expected messages, in this order. */
static void refuse_each(MPI_Comm comm)
{
    const size_t huge = ((size_t)1 << 42) + 1;
    const uint8_t bitmap = 1;
    const winnow_blocks_t bad_blocks[] = {{NULL, 1}, {&bitmap, 0}, {&bitmap, huge}};
    const winnow_type_t type = WINNOW_FLOAT16;
    uint16_t in[2] = {0};
    uint16_t out[2] = {7, 7};
    bool is_odd = test_rank == 0;

    expect_refusal(winnow_allreduce(in, out, 1, WINNOW_BFLOAT16 + 1, NULL, comm), MPI_ERR_TYPE);
    expect_refusal(winnow_allreduce(in, out, huge, type, NULL, comm), MPI_ERR_COUNT);
    for (size_t i = 0; i < WN_COUNT_OF(bad_blocks); i++) {
        expect_refusal(winnow_allreduce(in, out, 1, type, &bad_blocks[i], comm), MPI_ERR_ARG);
    }
    expect_refusal(winnow_allreduce(NULL, out, 1, type, NULL, comm), MPI_ERR_BUFFER);
    expect_refusal(winnow_allreduce(in, NULL, 1, type, NULL, comm), MPI_ERR_BUFFER);
    expect_refusal(winnow_allreduce(in, MPI_IN_PLACE, 1, type, NULL, comm), MPI_ERR_BUFFER);
    expect_refusal(winnow_allreduce(in, out, 1 + is_odd, type, NULL, comm), MPI_ERR_COUNT);
    expect_refusal(winnow_allreduce(in, out, 1, type + is_odd, NULL, comm), MPI_ERR_TYPE);
    test_expect(out[0] == 7 && out[1] == 7, "a refused call wrote its result");
}

/* MPI_COMM_WORLD keeps its fatal handler, so an error raised there ends the job. */
static void refusals(void)
{
    MPI_Errhandler handler;
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    refuse_each(comm);
    test_expect(winnow_allreduce(NULL, NULL, 0, WINNOW_FLOAT16, NULL, comm) == MPI_SUCCESS,
                "an empty sum needs no buffers");
    test_count(TEST_ELIGIBLE);
    MPI_Comm_free(&comm);
}

static const test_case_t cases[] = {
    {"every_type", every_type},
    {"small", small},
    {"all_passed", all_passed},
    {"halves_round_once", halves_round_once},
    {"bitmaps", bitmaps},
    {"unflagged_pages_are_not_read", unflagged_pages_are_not_read},
    {"native_halves", native_halves},
    {"sparsified", sparsified},
    {"counters", counters},
    {"version", version},
    {"refusals", refusals},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
