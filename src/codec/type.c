#include "codec/type.h"

#include "base/util.h"

#include <string.h>

static const char *const names[WN_TYPE_COUNT] = {
    [WN_TYPE_INT8] = "int8",       [WN_TYPE_INT16] = "int16",       [WN_TYPE_INT32] = "int32",
    [WN_TYPE_INT64] = "int64",     [WN_TYPE_FLOAT32] = "float32",   [WN_TYPE_FLOAT64] = "float64",
    [WN_TYPE_FLOAT16] = "float16", [WN_TYPE_BFLOAT16] = "bfloat16",
};

/* Rounds the bits of a non-negative double down to a narrower format. It uses only integer
 * arithmetic, so the caller's rounding mode does not matter. */
static uint64_t narrow_down(uint64_t wide, int exponent_bits, int mantissa_bits)
{
    const uint64_t hidden = UINT64_C(1) << 52;
    uint64_t largest = (((UINT64_C(1) << exponent_bits) - 1) << mantissa_bits) - 1;
    int exponent = (int)(wide >> 52) - 1023 + (1 << (exponent_bits - 1)) - 1;
    int shift = 52 - mantissa_bits + WN_MAX(1 - exponent, 0);
    uint64_t mantissa = shift < 64 ? (wide % hidden | hidden) >> shift : 0;

    return WN_MIN(((uint64_t)WN_MAX(exponent - 1, 0) << mantissa_bits) + mantissa, largest);
}

uint64_t wn_type_floor(wn_type_t type, double magnitude)
{
    uint64_t wide;

    memcpy(&wide, &magnitude, sizeof wide);
    wide &= INT64_MAX;
    switch (type) {
    case WN_TYPE_FLOAT16:
        return narrow_down(wide, 5, 10);
    case WN_TYPE_BFLOAT16:
        return narrow_down(wide, 8, 7);
    case WN_TYPE_FLOAT32:
        return narrow_down(wide, 8, 23);
    case WN_TYPE_FLOAT64:
        return WN_MIN(wide, UINT64_C(0x7fefffffffffffff));
    default:
        return 0;
    }
}

/* A peer may name any type, and the error that says so must be able to print it. */
const char *wn_type_name(wn_type_t type)
{
    return (unsigned)type < WN_TYPE_COUNT ? names[type] : "unknown";
}
