#include "mpi_tests/support/trial.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a lane is the first bytes of its word");

trial_t trial_make(MPI_Datatype type, size_t count, oracle_pattern_t pattern)
{
    return (trial_t){
        .comm = MPI_COMM_WORLD, .type = oracle_type_find(type), .count = count, .pattern = pattern};
}

static oracle_cell_t first_cell(const trial_t *trial)
{
    oracle_cell_t cell = {
        .type = trial->type, .seed = trial->seed, .length = trial->count * trial->type->lanes};

    MPI_Comm_rank(trial->comm, &cell.rank);
    MPI_Comm_size(trial->comm, &cell.ranks);
    return cell;
}

void trial_prepare(trial_t *trial)
{
    oracle_cell_t cell = first_cell(trial);
    size_t lane_size = trial->type->lane_size;
    bool in_place =
        trial->placement == TRIAL_MIXED ? cell.rank % 2 == 1 : trial->placement == TRIAL_IN_PLACE;

    /* Unaligned buffers are also unaligned with each other. */
    trial->send = fence_create(in_place ? 0 : cell.length * lane_size, trial->slack * 3);
    trial->receive = fence_create(cell.length * lane_size, trial->slack);
    trial->input = in_place ? MPI_IN_PLACE : trial->send.data;

    unsigned char *input = in_place ? trial->receive.data : trial->send.data;
    for (; cell.index < cell.length; cell.index++) {
        uint64_t bits = oracle_input(trial->pattern, &cell);

        memcpy(input + cell.index * lane_size, &bits, lane_size);
    }
    fence_freeze(&trial->send);
}

void trial_call(trial_t *trial)
{
    int error = MPI_Allreduce(trial->input, trial->receive.data, (int)trial->count,
                              trial->type->handle, MPI_SUM, trial->comm);

    test_count(TEST_ELIGIBLE);
    test_expect(error == MPI_SUCCESS, "MPI_Allreduce returned %d", error);
}

void trial_check(const trial_t *trial)
{
    size_t lane_size = trial->type->lane_size;

    for (oracle_cell_t cell = first_cell(trial); cell.index < cell.length; cell.index++) {
        uint64_t expected = oracle_sum(trial->pattern, cell);
        uint64_t found = 0;

        memcpy(&found, trial->receive.data + cell.index * lane_size, lane_size);
        if (found != expected) {
            test_expect(false,
                        "%zu x %s, %s, %s, slack %zu: lane %zu is %#" PRIx64 ", not %#" PRIx64,
                        trial->count, trial->type->name, oracle_pattern_name(trial->pattern),
                        trial->input == MPI_IN_PLACE ? "in place" : "out of place", trial->slack,
                        cell.index, found, expected);
            return;
        }
    }
}

void trial_release(trial_t *trial)
{
    test_expect(fence_is_intact(&trial->receive), "%zu x %s: bytes beside the buffer were written",
                trial->count, trial->type->name);
    fence_destroy(&trial->send);
    fence_destroy(&trial->receive);
}

void trial_run(trial_t trial)
{
    trial_prepare(&trial);
    trial_call(&trial);
    trial_check(&trial);
    trial_release(&trial);
}
