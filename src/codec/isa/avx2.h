/* The AVX2 part of line.h. A line is two halves of 8 words, each compressed or expanded by one
 * permutation. Its indices come from small tables, as PDEP and PEXT are microcoded before Zen 3. */
#ifndef WN_CODEC_ISA_AVX2_H
#define WN_CODEC_ISA_AVX2_H

#include <immintrin.h>

WN_INLINE bool wn_line_any(wn_line_t line)
{
    __m256i both = (__m256i)(line.part[0] | line.part[1]);

    return !_mm256_testz_si256(both, both);
}

WN_INLINE unsigned wn_line_mask(wn_line_t line)
{
    unsigned low = (unsigned)_mm256_movemask_ps((__m256)(line.part[0] == 0));
    unsigned high = (unsigned)_mm256_movemask_ps((__m256)(line.part[1] == 0));

    return (low | high << 8) ^ 0xffff;
}

/* Returns a lane mask that selects the first n lanes, where n is the number of bits in @mask. */
WN_INLINE __m256i wn_avx2_packed_lanes(unsigned mask)
{
    static const int32_t window[16] = {-1, -1, -1, -1, -1, -1, -1, -1};

    return _mm256_loadu_si256((const __m256i *)&window[8 - wn_bits_count(mask)]);
}

/* Lane i of the result is the lane of @half that nibble i of @indices names. */
WN_INLINE __m256i wn_avx2_permute(__m256i half, uint32_t indices)
{
    const __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);

    return _mm256_permutevar8x32_epi32(half,
                                       _mm256_srlv_epi32(_mm256_set1_epi32((int)indices), shifts));
}

WN_INLINE void wn_avx2_compress(uint8_t *words, unsigned mask, wn_vector_t half)
{
    /* For each mask of 4 bits, nibble i is the place of its i-th set bit. */
    static const uint16_t places[16] = {0x0, 0x0,  0x1,  0x10,  0x2,  0x20,  0x21,  0x210,
                                        0x3, 0x30, 0x31, 0x310, 0x32, 0x320, 0x321, 0x3210};
    uint32_t low = places[mask & 0xf];
    uint32_t high = places[mask >> 4] + 0x4444U;
    uint32_t indices = low | high << 4 * wn_bits_count(mask & 0xf);

    _mm256_maskstore_epi32((int *)words, wn_avx2_packed_lanes(mask),
                           wn_avx2_permute((__m256i)half, indices));
}

WN_INLINE wn_vector_t wn_avx2_expand(const uint8_t *words, unsigned mask)
{
    /* For each mask of 4 bits, nibble i is its bit i. */
    static const uint16_t spread[16] = {0x0000, 0x0001, 0x0010, 0x0011, 0x0100, 0x0101,
                                        0x0110, 0x0111, 0x1000, 0x1001, 0x1010, 0x1011,
                                        0x1100, 0x1101, 0x1110, 0x1111};
    uint32_t bits = spread[mask & 0xf] | (uint32_t)spread[mask >> 4] << 16;
    __m256i compressed = _mm256_maskload_epi32((const int *)words, wn_avx2_packed_lanes(mask));

    /* The multiplication counts the set bits below each lane. A lane that is not in @mask reads
     * lane 7, which the masked load has left zero in that case. */
    return (wn_vector_t)wn_avx2_permute(compressed, bits * 0x11111110U | (bits ^ 0x11111111U) * 7);
}

WN_INLINE void wn_line_compress(uint8_t *words, unsigned mask, wn_line_t line)
{
    wn_avx2_compress(words, mask & 0xff, line.part[0]);
    wn_avx2_compress(words + wn_mask_bytes(mask & 0xff), mask >> 8, line.part[1]);
}

WN_INLINE wn_line_t wn_line_expand(const uint8_t *words, unsigned mask)
{
    return (wn_line_t){{wn_avx2_expand(words, mask & 0xff),
                        wn_avx2_expand(words + wn_mask_bytes(mask & 0xff), mask >> 8)}};
}

#endif
