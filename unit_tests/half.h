/* The 16-bit floats by their definition, a number at a time, for oracles. It shares nothing with
 * the kernels' bit tricks, and needs the default floating-point mode. */
#ifndef WN_UNIT_HALF_H
#define WN_UNIT_HALF_H

#include "base/util.h"
#include "codec/type.h"

#include <math.h>

enum { HALF_SIGN = 0x8000 };

static inline int half_fraction_bits(wn_type_t type)
{
    return type == WN_TYPE_FLOAT16 ? 10 : 7;
}

/* The power of two of the least normal number. */
static inline int half_least_power(wn_type_t type)
{
    return type == WN_TYPE_FLOAT16 ? -14 : -126;
}

static inline uint16_t half_infinity(wn_type_t type)
{
    return type == WN_TYPE_FLOAT16 ? 0x7c00 : 0x7f80;
}

static inline uint16_t half_nan(wn_type_t type)
{
    return type == WN_TYPE_FLOAT16 ? 0x7e00 : 0x7fc0;
}

static inline float half_value(wn_type_t type, uint16_t bits)
{
    int digits = half_fraction_bits(type);
    int magnitude = bits & ~HALF_SIGN;
    int binade = WN_MAX((magnitude >> digits) - 1, 0);
    float value;

    if (magnitude >= half_infinity(type)) {
        value = magnitude == half_infinity(type) ? INFINITY : NAN;
    } else {
        value =
            (float)ldexp(magnitude - (binade << digits), half_least_power(type) + binade - digits);
    }
    return bits & HALF_SIGN ? -value : value;
}

/* Rounds to nearest even. Every NaN becomes the canonical one. */
static inline uint16_t half_bits(wn_type_t type, double value)
{
    int sign = signbit(value) ? HALF_SIGN : 0;
    int digits = half_fraction_bits(type);

    if (isnan(value)) {
        return half_nan(type);
    }
    if (value == 0 || isinf(value)) {
        return (uint16_t)(sign | (value == 0 ? 0 : half_infinity(type)));
    }

    int power = WN_MAX(ilogb(value), half_least_power(type));
    int steps = (int)rint(ldexp(fabs(value), digits - power));
    int magnitude = ((power - half_least_power(type)) << digits) + steps;
    return (uint16_t)(sign | WN_MIN(magnitude, (int)half_infinity(type)));
}

#endif
