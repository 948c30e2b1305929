/* Operations on one vector register of the instruction set being built. This is all that the
 * kernels know about element types: a new type needs a case in each function here, and in the
 * kernels' switches. */
#ifndef WN_CODEC_VECTOR_H
#define WN_CODEC_VECTOR_H

#include "codec/kernels.h"

typedef uint32_t wn_vector_t __attribute__((vector_size(WN_VECTOR_BYTES)));
typedef uint8_t wn_vector_u8_t __attribute__((vector_size(WN_VECTOR_BYTES)));
typedef uint16_t wn_vector_u16_t __attribute__((vector_size(WN_VECTOR_BYTES)));
typedef uint64_t wn_vector_u64_t __attribute__((vector_size(WN_VECTOR_BYTES)));
typedef float wn_vector_f32_t __attribute__((vector_size(WN_VECTOR_BYTES)));
typedef double wn_vector_f64_t __attribute__((vector_size(WN_VECTOR_BYTES)));

/* A vector in the caller's memory, which has any type and alignment. */
typedef wn_vector_t wn_vector_stored_t __attribute__((aligned(1), may_alias));

enum { WN_LINE_VECTORS = WN_LINE_BYTES / WN_VECTOR_BYTES };

/* A line in registers. */
typedef struct {
    wn_vector_t part[WN_LINE_VECTORS];
} wn_line_t;

/* Goes before a loop over a line's parts, which stay in registers only if it is unrolled. */
#define WN_UNROLLED _Pragma("GCC unroll 4")

WN_INLINE wn_vector_t wn_vector_add(wn_type_t type, wn_vector_t a, wn_vector_t b)
{
    switch (type) {
    case WN_TYPE_INT8:
        return (wn_vector_t)((wn_vector_u8_t)a + (wn_vector_u8_t)b);
    case WN_TYPE_INT16:
        return (wn_vector_t)((wn_vector_u16_t)a + (wn_vector_u16_t)b);
    case WN_TYPE_INT64:
        return (wn_vector_t)((wn_vector_u64_t)a + (wn_vector_u64_t)b);
    case WN_TYPE_FLOAT32:
        return (wn_vector_t)((wn_vector_f32_t)a + (wn_vector_f32_t)b);
    case WN_TYPE_FLOAT64:
        return (wn_vector_t)((wn_vector_f64_t)a + (wn_vector_f64_t)b);
    default:
        return a + b;
    }
}

/* Turns -0.0 into +0.0. It compares bits: in denormals-are-zero mode, a comparison of floats would
 * take a denormal for zero. */
WN_INLINE wn_vector_t wn_vector_clean(wn_type_t type, wn_vector_t vector)
{
    switch (type) {
    case WN_TYPE_FLOAT32:
        return vector & (wn_vector_t)(vector != UINT32_C(1) << 31);
    case WN_TYPE_FLOAT64:
        return vector & (wn_vector_t)((wn_vector_u64_t)vector != UINT64_C(1) << 63);
    case WN_TYPE_FLOAT16:
    case WN_TYPE_BFLOAT16:
        return vector & (wn_vector_t)((wn_vector_u16_t)vector != 0x8000);
    default:
        return vector;
    }
}

/* Sets the sign bit of each element that is -0.0, which is the only value that loses its sign bit
 * when 1 is subtracted from its bits. The other bits of the result mean nothing. */
WN_INLINE wn_vector_t wn_vector_flag_minus_zero(wn_type_t type, wn_vector_t vector)
{
    switch (type) {
    case WN_TYPE_FLOAT32:
        return vector & ~(vector - 1);
    case WN_TYPE_FLOAT64:
        return vector & ~(wn_vector_t)((wn_vector_u64_t)vector - 1);
    case WN_TYPE_FLOAT16:
    case WN_TYPE_BFLOAT16:
        return vector & ~(wn_vector_t)((wn_vector_u16_t)vector - 1);
    default:
        return (wn_vector_t){0};
    }
}

/* Sets the sign bit of each infinity and NaN. Their exponent is all ones, so adding 1 to it carries
 * into the sign bit. */
WN_INLINE wn_vector_t wn_vector_flag_not_finite(wn_type_t type, wn_vector_t vector)
{
    switch (type) {
    case WN_TYPE_FLOAT32:
        return vector ^ (vector + (UINT32_C(1) << 23));
    case WN_TYPE_FLOAT64:
        return vector ^ (wn_vector_t)((wn_vector_u64_t)vector + (UINT64_C(1) << 52));
    default:
        return (wn_vector_t){0};
    }
}

/* Keeps only the sign bits of floats. */
WN_INLINE wn_vector_t wn_vector_signs(wn_type_t type, wn_vector_t vector)
{
    if (wn_type_is_half(type)) {
        return vector & UINT32_C(0x80008000);
    }
    return type == WN_TYPE_FLOAT64 ? (wn_vector_t)((wn_vector_u64_t)vector & UINT64_C(1) << 63)
                                   : vector & UINT32_C(1) << 31;
}

/* Turns every NaN into the canonical one: processors differ in which sign and payload an addition
 * keeps. It compares floats, so it needs the default mode. */
WN_INLINE wn_vector_t wn_vector_canonical(wn_type_t type, wn_vector_t vector)
{
    wn_vector_t nan;

    switch (type) {
    case WN_TYPE_FLOAT32:
        nan = (wn_vector_t)((wn_vector_f32_t)vector != (wn_vector_f32_t)vector);
        return (vector & ~nan) | (nan & UINT32_C(0x7fc00000));
    case WN_TYPE_FLOAT64:
        nan = (wn_vector_t)((wn_vector_f64_t)vector != (wn_vector_f64_t)vector);
        return (vector & ~nan) | (wn_vector_t)((wn_vector_u64_t)nan & UINT64_C(0x7ff8) << 48);
    default:
        return vector;
    }
}

/* Adds one word of a type that fits in it, and gives the canonical NaN. */
WN_INLINE uint32_t wn_word_add(wn_type_t type, uint32_t a, uint32_t b)
{
    union {
        uint32_t bits;
        float real;
    } sum = {a}, term = {b};

    if (type != WN_TYPE_FLOAT32) {
        return wn_vector_add(type, (wn_vector_t){a}, (wn_vector_t){b})[0];
    }
    sum.real += term.real;
    return WN_UNLIKELY(__builtin_isnan(sum.real)) ? UINT32_C(0x7fc00000) : sum.bits;
}

#endif
