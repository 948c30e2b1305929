/* The AVX-512 part of line.h. A line is one register. */
#ifndef WN_CODEC_ISA_AVX512_H
#define WN_CODEC_ISA_AVX512_H

#include <immintrin.h>

WN_INLINE unsigned wn_line_mask(wn_line_t line)
{
    return _mm512_test_epi32_mask((__m512i)line.part[0], (__m512i)line.part[0]);
}

WN_INLINE bool wn_line_any(wn_line_t line)
{
    return wn_line_mask(line) != 0;
}

WN_INLINE __mmask16 wn_avx512_packed_lanes(unsigned mask)
{
    return (__mmask16)_bzhi_u32(~0U, wn_bits_count(mask));
}

/* Compressing straight to memory is microcoded, and on Zen 4 slower than a scalar loop. */
WN_INLINE void wn_line_compress(uint8_t *words, unsigned mask, wn_line_t line)
{
    __m512i compressed = _mm512_maskz_compress_epi32((__mmask16)mask, (__m512i)line.part[0]);

    _mm512_mask_storeu_epi32(words, wn_avx512_packed_lanes(mask), compressed);
}

WN_INLINE wn_line_t wn_line_expand(const uint8_t *words, unsigned mask)
{
    __m512i compressed = _mm512_maskz_loadu_epi32(wn_avx512_packed_lanes(mask), words);

    return (wn_line_t){{(wn_vector_t)_mm512_maskz_expand_epi32((__mmask16)mask, compressed)}};
}

#endif
