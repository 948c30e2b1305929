#include "unit_tests/agg/support/oracle.h"

#include "unit_tests/agg/support/support.h"
#include "unit_tests/half.h"

#include <math.h>
#include <string.h>

/* So many bytes of +0 on every rank are passed over at once. */
enum { STRETCH_BYTES = 64 };

/* Hosts are little-endian, so a narrow integer is the low bytes of a wide one. */
typedef union {
    uint64_t integer;
    float single;
    double twofold;
} value_t;

static value_t value_load(const void *element, size_t size)
{
    switch (size) {
    case 1:
        return (value_t){*(const uint8_t *)element};
    case 2:
        return (value_t){*(const uint16_t *)element};
    case 4:
        return (value_t){*(const uint32_t *)element};
    default:
        return (value_t){*(const uint64_t *)element};
    }
}

/* A sum of halves is a single until it is finished. */
static value_t value_add(wn_type_t type, value_t sum, value_t term)
{
    if (wn_type_is_half(type)) {
        sum.single += half_value(type, (uint16_t)term.integer);
        return sum;
    }
    if (type == WN_TYPE_FLOAT32) {
        sum.single += term.single;
        return isnan(sum.single) ? (value_t){0x7fc00000} : sum;
    }
    if (type == WN_TYPE_FLOAT64) {
        sum.twofold += term.twofold;
        return isnan(sum.twofold) ? (value_t){0x7ff8000000000000} : sum;
    }
    return (value_t){sum.integer + term.integer};
}

static value_t value_finish(wn_type_t type, value_t sum)
{
    return wn_type_is_half(type) ? (value_t){half_bits(type, sum.single)} : sum;
}

/* Groups are numbered by their lowest members, so each sum can take the place of a spent one. */
static value_t values_fold(const wn_plan_t *plan, wn_type_t type, value_t *values)
{
    for (int level = 0; level < plan->levels; level++) {
        for (int group = 0; group < plan->level[level].groups; group++) {
            value_t sum = {0};

            for (int i = 0; i < wn_plan_group_size(plan, level, group); i++) {
                sum = value_add(type, sum, values[wn_plan_member(plan, level, group, i)]);
            }
            values[group] = value_finish(type, sum);
        }
    }
    return values[0];
}

static bool all_are_zero(uint8_t *const *inputs, int ranks, size_t offset)
{
    static const uint8_t zeros[STRETCH_BYTES];

    for (int rank = 0; rank < ranks; rank++) {
        if (memcmp(inputs[rank] + offset, zeros, sizeof zeros) != 0) {
            return false;
        }
    }
    return true;
}

void sim_oracle_sum(const wn_plan_t *plan, wn_type_t type, size_t count, uint8_t *const *inputs,
                    uint8_t *sum)
{
    value_t *values = sim_zeros(plan->ranks, sizeof *values);
    size_t size = wn_type_size(type);

    for (size_t offset = 0; offset < count * size; offset += size) {
        if (offset % STRETCH_BYTES == 0 && offset + STRETCH_BYTES <= count * size &&
            all_are_zero(inputs, plan->ranks, offset)) {
            memset(sum + offset, 0, STRETCH_BYTES);
            offset += STRETCH_BYTES - size;
            continue;
        }
        for (int rank = 0; rank < plan->ranks; rank++) {
            values[rank] = value_load(inputs[rank] + offset, size);
        }

        value_t result = values_fold(plan, type, values);
        memcpy(sum + offset, &result, size);
    }
    free(values);
}
