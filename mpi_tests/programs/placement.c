/* Sums across hosts, which are told apart by name. */
#include "mpi_tests/support/test_sum.h"

#include <string.h>
#include <unistd.h>

enum { RANKS_MAX = 8, NAME_SIZE = 64 };

/* For each rank, the lowest rank on its host. */
static void find_leaders(int *leaders)
{
    char names[RANKS_MAX][NAME_SIZE] = {0};

    if (test_ranks > RANKS_MAX) {
        test_abort("with more ranks, the hosts might not make one group");
    }
    gethostname(names[test_rank], NAME_SIZE - 1);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, names, NAME_SIZE, MPI_CHAR, MPI_COMM_WORLD);
    for (int rank = 0; rank < test_ranks; rank++) {
        leaders[rank] = 0;
        while (strcmp(names[leaders[rank]], names[rank]) != 0) {
            leaders[rank]++;
        }
    }
}

/* A host's ranks first, then the hosts, each in the order of their lowest ranks. */
static float nested_sum(oracle_pattern_t pattern, oracle_cell_t cell, const int *leaders)
{
    float of_host[RANKS_MAX] = {0};
    float total = 0;

    for (cell.rank = 0; cell.rank < cell.ranks; cell.rank++) {
        union {
            uint32_t bits;
            float value;
        } term = {(uint32_t)oracle_input(pattern, &cell)};

        of_host[leaders[cell.rank]] += term.value;
    }
    for (int leader = 0; leader < cell.ranks; leader++) {
        total += of_host[leader];
    }
    return total;
}

static void sum_floats(size_t count, oracle_pattern_t pattern, test_sum_placement_t placement)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, count, pattern);
    oracle_cell_t cell = {.type = sum.type, .length = count, .ranks = test_ranks};
    int leaders[RANKS_MAX] = {0};
    size_t wrong = 0;

    find_leaders(leaders);
    sum.placement = placement;
    test_sum_prepare(&sum);
    test_sum_call(&sum);
    for (const float *sums = (float *)sum.receive.data; cell.index < count; cell.index++) {
        wrong += sums[cell.index] != nested_sum(pattern, cell, leaders);
    }
    test_expect(wrong == 0, "%zu of %zu %s sums are not in the nested order", wrong, count,
                oracle_pattern_name(pattern));
    test_sum_release(&sum);
}

static void dense(void)
{
    sum_floats(WN_MIB / 2, ORACLE_DENSE, TEST_SUM_OUT_OF_PLACE);
}

static void sparse(void)
{
    sum_floats(WN_MIB / 2, ORACLE_SCATTERED, TEST_SUM_IN_PLACE);
}

static void odd_shapes(void)
{
    sum_floats(1, ORACLE_DENSE, TEST_SUM_MIXED);
    sum_floats(1009, ORACLE_DENSE, TEST_SUM_MIXED);
    sum_floats(200003, ORACLE_PATCHWORK, TEST_SUM_MIXED);
    test_sum_run(test_sum_make(MPI_INT16_T, 100003, ORACLE_RUNS));
}

static const test_case_t cases[] = {
    {"dense", dense}, {"sparse", sparse}, {"odd_shapes", odd_shapes}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
