#include "unit_tests/agg/support/input.h"

#include "base/util.h"
#include "unit_tests/agg/support/support.h"

#include <limits.h>
#include <string.h>

enum { BLOCK_BYTES = 256, PATCH_BYTES = 20000 };

static uint64_t sign_bit(wn_type_t type)
{
    return UINT64_C(1) << (8 * wn_type_size(type) - 1);
}

/* Floats are of like magnitudes and use all their digits, so that any other order shows. */
static uint64_t value_ordinary(uint64_t *random, wn_type_t type)
{
    uint64_t bits = sim_bits(random);

    switch (type) {
    case WN_TYPE_FLOAT32:
        return (bits & 0x83ffffff) | 0x3c000000;
    case WN_TYPE_FLOAT64:
        return (bits & 0x807fffffffffffff) | 0x3f80000000000000;
    case WN_TYPE_FLOAT16:
        return (bits & 0x8fff) | 0x3000;
    case WN_TYPE_BFLOAT16:
        return (bits & 0x83ff) | 0x3c00;
    default:
        return bits;
    }
}

static uint64_t value_awkward(uint64_t *random, wn_type_t type)
{
    static const uint64_t singles[] = {0x7f800000, 0x7f800001, 0x7fc12345, 0x7f7fffff, 1, 0};
    static const uint64_t doubles[] = {0x7ff0000000000000, 0x7ff0000000000001, 0x7ff8000012345678,
                                       0x7fefffffffffffff, 0x80000000,         0};
    static const uint64_t halves[][WN_COUNT_OF(singles)] = {{0x7c00, 0x7c01, 0x7e45, 0x7bff, 1, 0},
                                                            {0x7f80, 0x7f81, 0x7fc5, 0x7f7f, 1, 0}};
    const uint64_t *whole = wn_type_size(type) == 8 ? doubles : singles;
    const uint64_t *values = wn_type_is_half(type) ? halves[type == WN_TYPE_BFLOAT16] : whole;
    uint64_t value = values[sim_below(random, WN_COUNT_OF(singles))];

    return sim_below(random, 2) == 0 ? value : value | sign_bit(type);
}

/* One element in how many is set in the block at @offset; 0 for none. */
static unsigned block_rarity(uint64_t *random, const testbed_input_t *spec, size_t offset,
                             size_t size)
{
    static const unsigned patches[] = {0, 1, 500, 0, 0, 2, 20};
    size_t block = offset / BLOCK_BYTES;
    bool is_own = block % 64 == (size_t)spec->rank % 64;
    bool is_last = spec->rank == spec->ranks - 1;
    unsigned rarity = spec->rarity > 0 ? spec->rarity : 100;

    switch (spec->data) {
    case TESTBED_EMPTY:
        return 0;
    case TESTBED_ELEMENTS:
    case TESTBED_NEGATIVE_ZERO:
        return rarity;
    case TESTBED_BLOCKS:
        return sim_one_in(random, rarity);
    case TESTBED_PATCHES:
        return patches[(offset / PATCH_BYTES + is_last) % WN_COUNT_OF(patches)];
    case TESTBED_ONE_DENSE:
        return is_last;
    case TESTBED_AWKWARD:
        return 10;
    case TESTBED_DISJOINT:
        return is_own;
    case TESTBED_OWN_SHARE:
        return offset * spec->ranks / size == (size_t)spec->rank;
    case TESTBED_SHARED:
        return block % 16 == 0;
    case TESTBED_ONE_HEAVY:
        return is_last ? block % 10 == 0 : is_own;
    default:
        return 1;
    }
}

static uint64_t value_draw(uint64_t *random, wn_type_t type, testbed_data_t data, unsigned rarity)
{
    if (rarity == 0 || !sim_one_in(random, rarity)) {
        return data == TESTBED_NEGATIVE_ZERO ? sign_bit(type) : 0;
    }
    return (data == TESTBED_AWKWARD ? value_awkward : value_ordinary)(random, type);
}

void testbed_input_fill(uint8_t *input, const wn_call_t *call, testbed_input_t spec)
{
    bool negates = spec.data == TESTBED_CANCELLING && spec.rank % 2 == 1;
    uint64_t random = spec.seed + (call->count << 20) + spec.rank - negates;
    size_t size = wn_type_size(call->type);
    size_t tail = (call->count - WN_MIN(spec.dense_tail, call->count)) * size;

    for (size_t block = 0; block < call->count * size; block += BLOCK_BYTES) {
        size_t end = WN_MIN(block + BLOCK_BYTES, call->count * size);
        unsigned rarity = block_rarity(&random, &spec, block, wn_call_bytes(call));

        for (size_t offset = rarity > 0 ? block : WN_MAX(block, tail); offset < end;
             offset += size) {
            uint64_t value = value_draw(&random, call->type, spec.data, offset < tail ? rarity : 1);

            if (negates) {
                value = wn_type_is_float(call->type) ? value ^ sign_bit(call->type) : -value;
            }
            if (value != 0) {
                memcpy(input + offset, &value, size);
            }
        }
    }
}

wn_hint_t testbed_input_hint(const uint8_t *input, size_t size, size_t block_bytes)
{
    size_t blocks = wn_div_up(size, block_bytes);
    uint8_t *bitmap = sim_zeros(wn_div_up(blocks, CHAR_BIT), 1);
    uint64_t random = size;

    for (size_t block = 0; block < blocks; block++) {
        const uint8_t *start = input + block * block_bytes;
        size_t length = WN_MIN(block_bytes, size - block * block_bytes);

        if (start[0] != 0 || memcmp(start, start + 1, length - 1) != 0 || sim_one_in(&random, 16)) {
            bitmap[block / CHAR_BIT] |= 1U << block % CHAR_BIT;
        }
    }
    return (wn_hint_t){bitmap, block_bytes};
}
