/* Prints digests of offloaded sums: a line for each type and pattern, and a column for each size.
 *
 * The inputs depend only on the rank, and this file shares no code with the library or the other
 * tests, so that the digests change only if Winnow's bits do. Never change the inputs.
 *
 *   digests            all the sums
 *   digests reversed   the same inputs in the opposite order of ranks
 *   digests repeat     one dense sum, eight times, with no digest */
#include "mpi_tests/pinned/winnow.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

enum {
    MAX_BYTES = (2 << 20) + 4112,
    TINY_BYTES = 256, /* Sums up to here are repeated, since few elements may hide the order. */
    TINY_ROUNDS = 4,
    FEW_RANKS = 4, /* With more ranks, the largest size is left to the four floating-point types. */
    RUN_ELEMENTS = 61,
};

typedef enum { DENSE, SPARSE, SPECIAL, PATTERNS } pattern_t;

typedef struct {
    const char *name;
    MPI_Datatype datatype; /* MPI_DATATYPE_NULL if only winnow_allreduce has the type */
    winnow_type_t api_type;
    unsigned size;          /* of one number */
    unsigned parts;         /* numbers in one element */
    unsigned mantissa_bits; /* 0 for an integer */
} type_t;

static const char *const pattern_names[] = {"dense", "sparse", "special"};
static const size_t sizes[] = {8, 56, 256, 4112, 8192, 40016, 200000, MAX_BYTES};

static int rank;
static int ranks;
static int input_rank; /* whose input this rank contributes */
static uint64_t calls;
static uint64_t send_buffer[MAX_BYTES / 8];
static uint64_t receive_buffer[MAX_BYTES / 8];

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "FAILED on rank %d: %s\n", rank, what);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static uint64_t mix(uint64_t first, uint64_t second)
{
    uint64_t bits = (first + 1) * 0x9e3779b97f4a7c15 + second;

    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

/* The lowest bit of @random is the sign, and its highest bits are the mantissa. */
static uint64_t make_real(const type_t *type, uint64_t random, uint64_t biased_exponent)
{
    return (random & 1) << (8 * type->size - 1) | biased_exponent << type->mantissa_bits |
           random >> (64 - type->mantissa_bits);
}

static uint64_t exponent_bias(const type_t *type)
{
    return (UINT64_C(1) << (8 * type->size - type->mantissa_bits - 2)) - 1;
}

/* Most numbers lie between 2^-13 and 2^-5. In half of the elements, two ranks hold a large number
 * and its negative instead. Those wipe out the low bits of whatever is added before they have
 * cancelled, so the order of addition shows even in halves, which are added in fp32. */
static uint64_t dense_real(const type_t *type, uint64_t shared, uint64_t own)
{
    uint64_t first = (shared >> 8 & 0xffff) * ranks >> 16;
    uint64_t second = (shared >> 24 & 0xffff) * ranks >> 16;
    uint64_t self = input_rank;

    if ((shared & 2) && first != second && (self == first || self == second)) {
        return make_real(type, shared ^ (self == first), exponent_bias(type) + 13);
    }
    return make_real(type, own, exponent_bias(type) - 13 + (own >> 1 & 7));
}

/* Denormals and zeros of both signs, with a few NaNs, infinities and numbers that overflow. */
static uint64_t special_real(const type_t *type, uint64_t own)
{
    uint64_t top_exponent = 2 * exponent_bias(type) + 1;

    switch ((own >> 1 & 0xffff) * 8 * ranks >> 16) {
    case 0:
        return make_real(type, own, top_exponent);
    case 1:
        return make_real(type, own & 1, top_exponent);
    case 2:
    case 3:
        return make_real(type, own, top_exponent - 1);
    default:
        return make_real(type, own & 2 ? own : own & 1, 0);
    }
}

static uint64_t input_number(const type_t *type, pattern_t pattern, uint64_t seed, size_t index)
{
    uint64_t shared = mix(seed, index);
    uint64_t own = mix(shared, input_rank);

    if (type->mantissa_bits == 0) {
        return own;
    }
    return pattern == SPECIAL ? special_real(type, own) : dense_real(type, shared, own);
}

/* A sparse input has about 3% of its runs filled, and ranks mostly fill the same ones. The first
 * run is a candidate, so that tiny sums are not empty. */
static bool is_run_filled(uint64_t seed, size_t run)
{
    uint64_t shared = mix(~seed, run);
    uint64_t own = mix(shared, input_rank);

    return run == 0 || shared % 32 == 0 ? own % 4 != 0 : own % 128 == 0;
}

static void fill(void *buffer, const type_t *type, pattern_t pattern, size_t bytes, uint64_t seed)
{
    size_t count = bytes / type->size;
    uint8_t *data = memset(buffer, 0, bytes);

    for (size_t start = 0; start < count; start += RUN_ELEMENTS) {
        if (pattern == SPARSE && !is_run_filled(seed, start / RUN_ELEMENTS)) {
            continue;
        }
        for (size_t i = start; i < count && i < start + RUN_ELEMENTS; i++) {
            uint64_t bits = input_number(type, pattern, seed, i);

            for (unsigned byte = 0; byte < type->size; byte++) {
                data[i * type->size + byte] = bits >> 8 * byte;
            }
        }
    }
}

/* Leaves the sum in receive_buffer. Every other call is made in place. */
static void sum(const type_t *type, pattern_t pattern, size_t bytes, uint64_t seed)
{
    bool in_place = calls++ % 2;
    const void *input = in_place ? MPI_IN_PLACE : send_buffer;
    size_t count = bytes / type->size / type->parts;
    int error;

    fill(in_place ? receive_buffer : send_buffer, type, pattern, bytes, seed);
    if (type->datatype == MPI_DATATYPE_NULL) {
        error =
            winnow_allreduce(input, receive_buffer, count, type->api_type, NULL, MPI_COMM_WORLD);
    } else {
        error = MPI_Allreduce(input, receive_buffer, (int)count, type->datatype, MPI_SUM,
                              MPI_COMM_WORLD);
    }
    require(error == MPI_SUCCESS, "a sum failed");
}

static uint64_t digest_of_sums(const type_t *type, pattern_t pattern, size_t bytes)
{
    uint64_t digest = 0;

    for (int round = 0; round < (bytes <= TINY_BYTES ? TINY_ROUNDS : 1); round++) {
        sum(type, pattern, bytes, mix(bytes, round));
        for (size_t i = 0; i < bytes / 8; i++) {
            digest = mix(digest, receive_buffer[i]);
        }
    }
    return digest;
}

static bool is_summed(const type_t *type, pattern_t pattern, size_t bytes)
{
    bool is_real = type->mantissa_bits > 0 && type->parts == 1;

    if (bytes % ((size_t)type->size * type->parts) != 0) {
        return false;
    }
    return bytes < MAX_BYTES || (pattern != SPECIAL && (is_real || ranks <= FEW_RANKS));
}

static void print_row(const type_t *type, pattern_t pattern)
{
    uint64_t digests[COUNT_OF(sizes)] = {0};
    uint64_t roots[COUNT_OF(sizes)];

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (is_summed(type, pattern, sizes[i])) {
            digests[i] = digest_of_sums(type, pattern, sizes[i]);
        }
    }
    memcpy(roots, digests, sizeof roots);
    MPI_Bcast(roots, sizeof roots, MPI_BYTE, 0, MPI_COMM_WORLD);
    require(memcmp(roots, digests, sizeof roots) == 0, "a sum differs from that of rank 0");
    if (rank != 0) {
        return;
    }
    printf("%-10s %-7s", type->name, pattern_names[pattern]);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (is_summed(type, pattern, sizes[i])) {
            printf(" %08" PRIx32, (uint32_t)digests[i]);
        } else {
            printf(" %8s", "-");
        }
    }
    printf("\n");
}

static void print_table(const type_t *types, size_t type_count)
{
    if (rank == 0) {
        printf("%-10s %-7s", "type", "pattern");
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            printf(" %8zu", sizes[i]);
        }
        printf("\n");
    }
    for (const type_t *type = types; type < types + type_count; type++) {
        print_row(type, DENSE);
        print_row(type, SPARSE);
        if (type->mantissa_bits > 0 && type->parts == 1) {
            print_row(type, SPECIAL);
        }
    }
    require(winnow_counter(WINNOW_CALLS_OFFLOADED) == calls, "a sum was not offloaded");
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    const type_t types[] = {
        {"float32", MPI_FLOAT, WINNOW_FLOAT32, 4, 1, 23},
        {"float64", MPI_DOUBLE, WINNOW_FLOAT64, 8, 1, 52},
        {"float16", MPI_DATATYPE_NULL, WINNOW_FLOAT16, 2, 1, 10},
        {"bfloat16", MPI_DATATYPE_NULL, WINNOW_BFLOAT16, 2, 1, 7},
        {"complex64", MPI_C_FLOAT_COMPLEX, WINNOW_FLOAT32, 4, 2, 23},
        {"complex128", MPI_C_DOUBLE_COMPLEX, WINNOW_FLOAT64, 8, 2, 52},
        {"int8", MPI_INT8_T, WINNOW_INT8, 1, 1, 0},
        {"int16", MPI_INT16_T, WINNOW_INT16, 2, 1, 0},
        {"int32", MPI_INT32_T, WINNOW_INT32, 4, 1, 0},
        {"int64", MPI_INT64_T, WINNOW_INT64, 8, 1, 0},
    };

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    input_rank = strcmp(mode, "reversed") == 0 ? ranks - 1 - rank : rank;
    if (strcmp(mode, "repeat") == 0) {
        for (int round = 0; round < 8; round++) {
            sum(&types[0], DENSE, MAX_BYTES, round);
        }
    } else {
        print_table(types, COUNT_OF(types));
    }
    if (rank == 0) {
        printf("calls: %" PRIu64 " eligible, 0 ineligible, 0 refused\n", calls);
    }
    return MPI_Finalize();
}
