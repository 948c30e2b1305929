#include "mpi_tests/support/test_sum.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a lane is the first bytes of its word");

test_sum_t test_sum_make(MPI_Datatype type, size_t count, oracle_pattern_t pattern)
{
    return (test_sum_t){
        .comm = MPI_COMM_WORLD, .type = oracle_type_find(type), .count = count, .pattern = pattern};
}

static oracle_cell_t first_cell(const test_sum_t *sum)
{
    oracle_cell_t cell = {
        .type = sum->type, .seed = sum->seed, .length = sum->count * sum->type->lanes};

    MPI_Comm_rank(sum->comm, &cell.rank);
    MPI_Comm_size(sum->comm, &cell.ranks);
    return cell;
}

void test_sum_prepare(test_sum_t *sum)
{
    oracle_cell_t cell = first_cell(sum);
    size_t lane_size = sum->type->lane_size;
    bool in_place =
        sum->placement == TEST_SUM_MIXED ? cell.rank % 2 == 1 : sum->placement == TEST_SUM_IN_PLACE;

    /* Unaligned buffers are also unaligned with each other. */
    sum->send = test_buffer_create(in_place ? 0 : cell.length * lane_size, sum->slack * 3);
    sum->receive = test_buffer_create(cell.length * lane_size, sum->slack);
    sum->input = in_place ? MPI_IN_PLACE : sum->send.data;

    unsigned char *input = in_place ? sum->receive.data : sum->send.data;
    for (; cell.index < cell.length; cell.index++) {
        uint64_t bits = oracle_input(sum->pattern, &cell);

        memcpy(input + cell.index * lane_size, &bits, lane_size);
    }
    test_buffer_freeze(&sum->send);
}

void test_sum_call(test_sum_t *sum)
{
    int error = MPI_Allreduce(sum->input, sum->receive.data, (int)sum->count, sum->type->handle,
                              MPI_SUM, sum->comm);

    test_count(TEST_ELIGIBLE);
    test_expect(error == MPI_SUCCESS, "MPI_Allreduce returned %d", error);
}

void test_sum_check(const test_sum_t *sum)
{
    size_t lane_size = sum->type->lane_size;

    for (oracle_cell_t cell = first_cell(sum); cell.index < cell.length; cell.index++) {
        uint64_t expected = oracle_sum(sum->pattern, cell);
        uint64_t found = 0;

        memcpy(&found, sum->receive.data + cell.index * lane_size, lane_size);
        if (found != expected) {
            test_expect(false,
                        "%zu x %s, %s, %s, slack %zu: lane %zu is %#" PRIx64 ", not %#" PRIx64,
                        sum->count, sum->type->name, oracle_pattern_name(sum->pattern),
                        sum->input == MPI_IN_PLACE ? "in place" : "out of place", sum->slack,
                        cell.index, found, expected);
            return;
        }
    }
}

void test_sum_release(test_sum_t *sum)
{
    test_expect(test_buffer_is_intact(&sum->receive),
                "%zu x %s: bytes beside the buffer were written", sum->count, sum->type->name);
    test_buffer_destroy(&sum->send);
    test_buffer_destroy(&sum->receive);
}

void test_sum_run(test_sum_t sum)
{
    test_sum_prepare(&sum);
    test_sum_call(&sum);
    test_sum_check(&sum);
    test_sum_release(&sum);
}
