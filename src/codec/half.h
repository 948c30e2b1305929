/* Conversions for the 16-bit floats, which are added as fp32. A vector of them widens into two
 * vectors. The order of the widened elements differs between conversions, and the matching
 * narrowing restores it. All of these need the default floating-point mode. Narrowing rounds to
 * nearest even, and the only NaN that it accepts is the canonical one. */
#ifndef WN_CODEC_HALF_H
#define WN_CODEC_HALF_H

#include "codec/vector.h"

#if defined(WN_BUILD_AVX512) || defined(WN_BUILD_AVX2)
#include <immintrin.h>
#endif

typedef struct {
    wn_vector_t low;
    wn_vector_t high;
} wn_wide_t;

WN_INLINE wn_wide_t wn_bfloat16_widen(wn_vector_t vector)
{
    return (wn_wide_t){vector << 16, vector & UINT32_C(0xffff0000)};
}

/* Rounds fp32 to bfloat16, and leaves the result in the upper 16 bits. */
WN_INLINE wn_vector_t wn_bfloat16_round(wn_vector_t bits)
{
    return bits + UINT32_C(0x7fff) + (bits >> 16 & 1);
}

WN_INLINE wn_vector_t wn_bfloat16_narrow(wn_wide_t wide)
{
    return wn_bfloat16_round(wide.low) >> 16 |
           (wn_bfloat16_round(wide.high) & UINT32_C(0xffff0000));
}

#if defined(WN_BUILD_AVX512)

WN_INLINE wn_wide_t wn_float16_widen(wn_vector_t vector)
{
    return (wn_wide_t){(wn_vector_t)_mm512_cvtph_ps(_mm512_castsi512_si256((__m512i)vector)),
                       (wn_vector_t)_mm512_cvtph_ps(_mm512_extracti64x4_epi64((__m512i)vector, 1))};
}

WN_INLINE wn_vector_t wn_float16_narrow(wn_wide_t wide)
{
    __m256i low = _mm512_cvtps_ph((__m512)wide.low, _MM_FROUND_TO_NEAREST_INT);
    __m256i high = _mm512_cvtps_ph((__m512)wide.high, _MM_FROUND_TO_NEAREST_INT);

    return (wn_vector_t)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

#elif defined(WN_BUILD_AVX2)

WN_INLINE wn_wide_t wn_float16_widen(wn_vector_t vector)
{
    return (wn_wide_t){(wn_vector_t)_mm256_cvtph_ps(_mm256_castsi256_si128((__m256i)vector)),
                       (wn_vector_t)_mm256_cvtph_ps(_mm256_extracti128_si256((__m256i)vector, 1))};
}

WN_INLINE wn_vector_t wn_float16_narrow(wn_wide_t wide)
{
    return (wn_vector_t)_mm256_set_m128i(
        _mm256_cvtps_ph((__m256)wide.high, _MM_FROUND_TO_NEAREST_INT),
        _mm256_cvtps_ph((__m256)wide.low, _MM_FROUND_TO_NEAREST_INT));
}

#else

/* Exponent fields of fp32. */
#define WN_EXPONENT(power) ((uint32_t)(127 + (power)) << 23)
#define WN_FLOAT16_REBIAS  WN_EXPONENT(-15)

WN_INLINE wn_vector_t wn_vector_select(wn_vector_t mask, wn_vector_t yes, wn_vector_t no)
{
    return (mask & yes) | (~mask & no);
}

/* Converts the low 16 bits of each element. A denormal is first read as 2^-14 plus its value, and
 * 2^-14 is then subtracted. */
WN_INLINE wn_vector_t wn_float16_to_float32(wn_vector_t half)
{
    wn_vector_t exponent = half & 0x7c00;
    wn_vector_t normal = ((half & 0x7fff) << 13) + WN_FLOAT16_REBIAS;
    wn_vector_t denormal = (wn_vector_t)((wn_vector_f32_t)(normal + (1U << 23)) - 0x1p-14F);
    wn_vector_t magnitude = wn_vector_select((wn_vector_t)(exponent == 0), denormal, normal);

    magnitude += (wn_vector_t)(exponent == 0x7c00) & WN_FLOAT16_REBIAS;
    return magnitude | (half & 0x8000) << 16;
}

/* The last bit of 0.5 in fp32 is worth 2^-24, the spacing of fp16's denormals. So adding 0.5 rounds
 * a small number to a denormal. */
WN_INLINE wn_vector_t wn_float16_from_float32(wn_vector_t bits)
{
    wn_vector_t magnitude = bits & UINT32_C(0x7fffffff);
    wn_vector_t denormal = (wn_vector_t)((wn_vector_f32_t)magnitude + 0.5F) - WN_EXPONENT(-1);
    wn_vector_t normal = (magnitude - WN_FLOAT16_REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13;
    wn_vector_t beyond = ((wn_vector_t)(magnitude > WN_EXPONENT(128)) & 0x200) | 0x7c00;
    wn_vector_t half =
        wn_vector_select((wn_vector_t)(magnitude < WN_EXPONENT(-14)), denormal, normal);

    half = wn_vector_select((wn_vector_t)(magnitude >= WN_EXPONENT(16)), beyond, half);
    return half | (bits >> 16 & 0x8000);
}

WN_INLINE wn_wide_t wn_float16_widen(wn_vector_t vector)
{
    return (wn_wide_t){wn_float16_to_float32(vector), wn_float16_to_float32(vector >> 16)};
}

WN_INLINE wn_vector_t wn_float16_narrow(wn_wide_t wide)
{
    return wn_float16_from_float32(wide.low) | wn_float16_from_float32(wide.high) << 16;
}

#endif

#endif
