#include "mpi_tests/support/oracle.h"

#include <math.h>

#include "mpi_tests/support/harness.h"

/* Longer than two pages of any common size, so that a stretch covers a whole one. */
#define STRETCH_BYTES (130 * WN_KIB)

/* clang-format off */
#define INTEGER(handle, type)     {#handle, handle, sizeof(type), 1, false}
#define REAL(handle, type, lanes) {#handle, handle, sizeof(type), lanes, true}
/* clang-format on */

const oracle_type_t oracle_types[] = {
    INTEGER(MPI_CHAR, char),
    INTEGER(MPI_SIGNED_CHAR, signed char),
    INTEGER(MPI_UNSIGNED_CHAR, unsigned char),
    INTEGER(MPI_SHORT, short),
    INTEGER(MPI_UNSIGNED_SHORT, unsigned short),
    INTEGER(MPI_INT, int),
    INTEGER(MPI_UNSIGNED, unsigned),
    INTEGER(MPI_LONG, long),
    INTEGER(MPI_UNSIGNED_LONG, unsigned long),
    INTEGER(MPI_LONG_LONG, long long),
    INTEGER(MPI_UNSIGNED_LONG_LONG, unsigned long long),
    INTEGER(MPI_INT8_T, int8_t),
    INTEGER(MPI_UINT8_T, uint8_t),
    INTEGER(MPI_INT16_T, int16_t),
    INTEGER(MPI_UINT16_T, uint16_t),
    INTEGER(MPI_INT32_T, int32_t),
    INTEGER(MPI_UINT32_T, uint32_t),
    INTEGER(MPI_INT64_T, int64_t),
    INTEGER(MPI_UINT64_T, uint64_t),
    INTEGER(MPI_AINT, MPI_Aint),
    INTEGER(MPI_OFFSET, MPI_Offset),
    INTEGER(MPI_COUNT, MPI_Count),
    REAL(MPI_FLOAT, float, 1),
    REAL(MPI_DOUBLE, double, 1),
    REAL(MPI_C_COMPLEX, float, 2),
    REAL(MPI_C_FLOAT_COMPLEX, float, 2),
    REAL(MPI_C_DOUBLE_COMPLEX, double, 2),
};
const size_t oracle_type_count = WN_COUNT_OF(oracle_types);

const oracle_type_t *oracle_type_find(MPI_Datatype handle)
{
    for (size_t i = 0; i < oracle_type_count; i++) {
        if (oracle_types[i].handle == handle) {
            return &oracle_types[i];
        }
    }
    test_abort("the oracle does not know this type");
}

/* The fields of a lane, read as IEEE 754. Narrow integers borrow the layout of a float. */

static uint64_t sign_bit(const oracle_type_t *type)
{
    return UINT64_C(1) << (type->lane_size * 8 - 1);
}

static uint64_t lane_mask(const oracle_type_t *type)
{
    return sign_bit(type) * 2 - 1;
}

static uint64_t exponent_one(const oracle_type_t *type)
{
    return UINT64_C(1) << (type->lane_size == sizeof(double) ? 52 : 23);
}

static uint64_t infinity(const oracle_type_t *type)
{
    return sign_bit(type) - exponent_one(type);
}

/* Random bits that depend on nothing but the seed, @place and @owner. */
static uint64_t draw(const oracle_cell_t *cell, uint64_t place, int owner)
{
    uint64_t bits = (cell->seed << 40) + (place << 6) + (uint64_t)owner + 1;

    for (int round = 0; round < 3; round++) {
        bits *= UINT64_C(0x9e3779b97f4a7c15);
        bits ^= bits >> 31;
    }
    return bits;
}

static bool one_in(const oracle_cell_t *cell, uint64_t odds, size_t run)
{
    return draw(cell, cell->index / run, cell->rank + 32) % odds == 0;
}

/* A random sign and fraction, with an exponent of zero. */
static uint64_t denormals(const oracle_cell_t *cell)
{
    uint64_t fields = sign_bit(cell->type) | (exponent_one(cell->type) - 1);

    return (draw(cell, cell->index, cell->rank) & fields) | 1;
}

static uint64_t dense(const oracle_cell_t *cell)
{
    uint64_t bits = draw(cell, cell->index, cell->rank);

    if (!cell->type->real) {
        return bits;
    }
    return denormals(cell) + sign_bit(cell->type) / 2 +
           (bits >> 56 & 15) * exponent_one(cell->type);
}

static uint64_t empty(WN_UNUSED const oracle_cell_t *cell)
{
    return 0;
}

static uint64_t scattered(const oracle_cell_t *cell)
{
    return one_in(cell, 100, 1) ? dense(cell) : 0;
}

static uint64_t runs(const oracle_cell_t *cell)
{
    return one_in(cell, 10, 37) ? dense(cell) : 0;
}

static uint64_t patchwork(const oracle_cell_t *cell)
{
    static const uint64_t odds[] = {1, 2, 16, 1000, UINT64_MAX};
    uint64_t patch = draw(cell, cell->index / (cell->length / 16 + 1), cell->rank + 16);

    return one_in(cell, odds[patch % WN_COUNT_OF(odds)], 1) ? dense(cell) : 0;
}

static uint64_t ends(const oracle_cell_t *cell)
{
    return cell->index == 0 || cell->index == cell->length - 1 ? dense(cell) : 0;
}

static uint64_t one_dense(const oracle_cell_t *cell)
{
    return (uint64_t)cell->rank == cell->seed % (uint64_t)cell->ranks ? dense(cell) : 0;
}

static uint64_t cancelling(const oracle_cell_t *cell)
{
    oracle_cell_t first = *cell;

    first.rank -= cell->rank % 2;
    if (first.rank == cell->ranks - 1) {
        return 0;
    }
    if (first.rank == cell->rank) {
        return dense(&first);
    }
    return cell->type->real ? dense(&first) ^ sign_bit(cell->type) : -dense(&first);
}

static uint64_t largest(const oracle_cell_t *cell)
{
    uint64_t bound = cell->type->real ? infinity(cell->type) : sign_bit(cell->type);

    return (bound - 1) | (cell->index % 2 ? sign_bit(cell->type) : 0);
}

static uint64_t sign_bit_only(const oracle_cell_t *cell)
{
    return one_in(cell, 100, 1) ? dense(cell) : sign_bit(cell->type);
}

static uint64_t lone_nans(const oracle_cell_t *cell)
{
    return one_in(cell, 500, 1) ? infinity(cell->type) | denormals(cell) : 0;
}

static uint64_t infinities(const oracle_cell_t *cell)
{
    uint64_t sign = denormals(cell) & sign_bit(cell->type);

    return one_in(cell, 4, 1) ? infinity(cell->type) | sign : scattered(cell);
}

static bool in_rare_stretch(const oracle_cell_t *cell)
{
    return cell->index * cell->type->lane_size / STRETCH_BYTES % 5 == 2;
}

static uint64_t islands(const oracle_cell_t *cell)
{
    return in_rare_stretch(cell) ? dense(cell) : 0;
}

static uint64_t holes(const oracle_cell_t *cell)
{
    return in_rare_stretch(cell) ? 0 : dense(cell);
}

static const struct {
    const char *name;
    uint64_t (*lane)(const oracle_cell_t *cell);
} patterns[ORACLE_PATTERNS] = {
    [ORACLE_DENSE] = {"dense", dense},
    [ORACLE_EMPTY] = {"empty", empty},
    [ORACLE_SCATTERED] = {"scattered", scattered},
    [ORACLE_RUNS] = {"runs", runs},
    [ORACLE_PATCHWORK] = {"patchwork", patchwork},
    [ORACLE_ENDS] = {"ends", ends},
    [ORACLE_ONE_DENSE] = {"one dense rank", one_dense},
    [ORACLE_CANCELLING] = {"cancelling", cancelling},
    [ORACLE_LARGEST] = {"largest", largest},
    [ORACLE_SIGN_BIT] = {"sign bit", sign_bit_only},
    [ORACLE_DENORMALS] = {"denormals", denormals},
    [ORACLE_LONE_NANS] = {"lone NaNs", lone_nans},
    [ORACLE_INFINITIES] = {"infinities", infinities},
    [ORACLE_ISLANDS] = {"islands", islands},
    [ORACLE_HOLES] = {"holes", holes},
};

const char *oracle_pattern_name(oracle_pattern_t pattern)
{
    return patterns[pattern].name;
}

uint64_t oracle_input(oracle_pattern_t pattern, const oracle_cell_t *cell)
{
    return patterns[pattern].lane(cell) & lane_mask(cell->type);
}

static uint64_t add_floats(uint64_t left, uint64_t right)
{
    union {
        uint32_t bits;
        float value;
    } sum = {(uint32_t)left}, term = {(uint32_t)right};

    sum.value += term.value;
    return isnan(sum.value) ? UINT32_C(0x7fc00000) : sum.bits;
}

static uint64_t add_doubles(uint64_t left, uint64_t right)
{
    union {
        uint64_t bits;
        double value;
    } sum = {left}, term = {right};

    sum.value += term.value;
    return isnan(sum.value) ? UINT64_C(0x7ff8000000000000) : sum.bits;
}

uint64_t oracle_sum(oracle_pattern_t pattern, oracle_cell_t cell)
{
    uint64_t sum = 0;

    for (cell.rank = 0; cell.rank < cell.ranks; cell.rank++) {
        uint64_t term = oracle_input(pattern, &cell);

        if (!cell.type->real) {
            sum += term;
        } else if (cell.type->lane_size == sizeof(float)) {
            sum = add_floats(sum, term);
        } else {
            sum = add_doubles(sum, term);
        }
    }
    return sum & lane_mask(cell.type);
}
