/* Imitates Horovod's fp16 sum, which an MPI sees as a user op with a known function name, on a type
 * of two bytes. */
#include "mpi_tests/support/harness.h"

#include <stdio.h>

enum { COUNT = 100003 };

WN_EXPORT MPI_User_function float16_sum __asm__("_ZN7horovod6common11float16_sumEPvS1_PiS2_");

/* The values are whole numbers below 2048, which a half holds exactly. */
static uint16_t to_half(int value)
{
    int exponent = 0;

    while (value >> (exponent + 1)) {
        exponent++;
    }
    return value ? (exponent + 15) << 10 | (value << (10 - exponent) & 1023) : 0;
}

static int from_half(uint16_t half)
{
    return half ? (1024 | (half & 1023)) >> (25 - (half >> 10)) : 0;
}

static int add(int left, int right)
{
    return left + right;
}

static int greater(int left, int right)
{
    return left > right ? left : right;
}

static void apply(int (*combine)(int, int), const uint16_t *in, uint16_t *inout, const int *count)
{
    for (int i = 0; i < *count; i++) {
        inout[i] = to_half(combine(from_half(in[i]), from_half(inout[i])));
    }
}

void float16_sum(void *in, void *inout, int *count, WN_UNUSED MPI_Datatype *type)
{
    apply(add, in, inout, count);
}

static void nameless_sum(void *in, void *inout, int *count, MPI_Datatype *type)
{
    static volatile int calls; /* keeps the compiler from making this an alias */

    calls = calls + 1;
    float16_sum(in, inout, count, type);
}

static void maximum(void *in, void *inout, int *count, WN_UNUSED MPI_Datatype *type)
{
    apply(greater, in, inout, count);
}

static int input(int index, int rank)
{
    return index % (7 + rank) == 0 ? (index + 31 * rank) % 200 : 0;
}

static void reduce(MPI_Op op, int (*combine)(int, int), test_call_t kind)
{
    static uint16_t values[COUNT];
    MPI_Datatype half;
    int wrong = 0;

    MPI_Type_contiguous(2, MPI_BYTE, &half);
    MPI_Type_commit(&half);
    for (int i = 0; i < COUNT; i++) {
        values[i] = to_half(input(i, test_rank));
    }
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, half, op, MPI_COMM_WORLD);
    test_count(kind);
    for (int i = 0; i < COUNT; i++) {
        int expected = 0;

        for (int rank = 0; rank < test_ranks; rank++) {
            expected = combine(expected, input(i, rank));
        }
        wrong += values[i] != to_half(expected);
    }
    test_expect(wrong == 0, "%d results are wrong", wrong);
    MPI_Type_free(&half);
}

static MPI_Op op_of(MPI_User_function *function)
{
    MPI_Op op;

    MPI_Op_create(function, 1, &op);
    return op;
}

static void among_others(void)
{
    MPI_Op ops[] = {op_of(maximum), op_of(float16_sum), op_of(nameless_sum)};

    reduce(ops[0], greater, TEST_INELIGIBLE);
    reduce(ops[1], add, TEST_ELIGIBLE);
    reduce(ops[2], add, TEST_INELIGIBLE);
    for (size_t i = 0; i < WN_COUNT_OF(ops); i++) {
        MPI_Op_free(&ops[i]);
    }
}

static void handle_reused(void)
{
    MPI_Op op = op_of(float16_sum);
    MPI_Op freed = op;

    reduce(op, add, TEST_ELIGIBLE);
    MPI_Op_free(&op);
    op = op_of(maximum);
    if (op == freed) {
        printf("the handle was reused\n");
    }
    reduce(op, greater, TEST_INELIGIBLE);
    MPI_Op_free(&op);
}

static void named_on_one_rank(void)
{
    MPI_Op op = op_of(test_rank == 0 ? float16_sum : nameless_sum);

    reduce(op, add, TEST_INELIGIBLE);
    MPI_Op_free(&op);
}

static const test_case_t cases[] = {
    {"named_on_one_rank", named_on_one_rank},
    {"among_others", among_others},
    {"handle_reused", handle_reused},
    {0},
};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
