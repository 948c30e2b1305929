/* The NEON part of line.h. A line is four parts of 4 words, each compressed or expanded by one
 * table look-up. NEON has no masked loads or stores: a part moves as a whole vector where the words
 * of later parts leave room for that, and otherwise a word at a time. */
#ifndef WN_CODEC_ISA_NEON_H
#define WN_CODEC_ISA_NEON_H

#include <arm_neon.h>
#include <string.h>

enum { WN_NEON_WORDS = WN_VECTOR_BYTES / WN_WORD_BYTES };

WN_INLINE bool wn_line_any(wn_line_t line)
{
    uint32x4_t all = (uint32x4_t)(line.part[0] | line.part[1] | line.part[2] | line.part[3]);

    /* One pairwise step is quicker than a reduction across the vector. */
    return vgetq_lane_u64(vreinterpretq_u64_u32(vpmaxq_u32(all, all)), 0) != 0;
}

/* Narrows two parts to eight lanes, all ones where the word has any bit set. */
WN_INLINE uint16x8_t wn_neon_flags(wn_vector_t low, wn_vector_t high)
{
    return vuzp1q_u16((uint16x8_t)(low != 0), (uint16x8_t)(high != 0));
}

WN_INLINE unsigned wn_line_mask(wn_line_t line)
{
    const uint16x8_t weights = {1, 2, 4, 8, 16, 32, 64, 128};

    return vaddvq_u16((wn_neon_flags(line.part[0], line.part[1]) & weights) |
                      (wn_neon_flags(line.part[2], line.part[3]) & weights << 8));
}

/* The table indices of the four bytes of word i are i * STEP + BASE. */
#define WN_NEON_INDEX_STEP 0x04040404U
#define WN_NEON_INDEX_BASE 0x03020100U

/* Moves the words of @part that the four bits of @mask name to the front. */
WN_INLINE uint8x16_t wn_neon_compress(wn_vector_t part, unsigned mask)
{
    static const wn_vector_t places[16] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

    return vqtbl1q_u8((uint8x16_t)part,
                      (uint8x16_t)(places[mask] * WN_NEON_INDEX_STEP + WN_NEON_INDEX_BASE));
}

/* Undoes wn_neon_compress(). An index beyond the vector gives zero. */
WN_INLINE wn_vector_t wn_neon_expand(uint8x16_t compressed, unsigned mask)
{
    enum { X = WN_NEON_WORDS };
    static const wn_vector_t places[16] = {{X, X, X, X}, {0, X, X, X}, {X, 0, X, X}, {0, 1, X, X},
                                           {X, X, 0, X}, {0, X, 1, X}, {X, 0, 1, X}, {0, 1, 2, X},
                                           {X, X, X, 0}, {0, X, X, 1}, {X, 0, X, 1}, {0, 1, X, 2},
                                           {X, X, 0, 1}, {0, X, 1, 2}, {X, 0, 1, 2}, {0, 1, 2, 3}};

    return (wn_vector_t)vqtbl1q_u8(
        compressed, (uint8x16_t)(places[mask] * WN_NEON_INDEX_STEP + WN_NEON_INDEX_BASE));
}

/* Writes the first @count words of @compressed, up to three. */
WN_INLINE void wn_neon_store_few(uint8_t *words, size_t count, uint8x16_t compressed)
{
    wn_vector_t vector = (wn_vector_t)compressed;

    WN_UNROLLED
    for (size_t i = 0; i < WN_NEON_WORDS - 1; i++) {
        uint32_t word = vector[i];

        if (i < count) {
            memcpy(words + i * WN_WORD_BYTES, &word, sizeof(word));
        }
    }
}

WN_INLINE uint8x16_t wn_neon_load_few(const uint8_t *words, size_t count)
{
    wn_vector_t vector = {0};

    WN_UNROLLED
    for (size_t i = 0; i < WN_NEON_WORDS - 1; i++) {
        uint32_t word;

        if (i < count) {
            memcpy(&word, words + i * WN_WORD_BYTES, sizeof(word));
            vector[i] = word;
        }
    }
    return (uint8x16_t)vector;
}

WN_INLINE void wn_line_compress(uint8_t *words, unsigned mask, wn_line_t line)
{
    const uint8_t *end = words + wn_mask_bytes(mask);

    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++, mask >>= WN_NEON_WORDS) {
        uint8x16_t compressed = wn_neon_compress(line.part[i], mask & 0xf);

        if (end - words >= WN_VECTOR_BYTES) {
            vst1q_u8(words, compressed);
        } else {
            wn_neon_store_few(words, wn_bits_count(mask & 0xf), compressed);
        }
        words += wn_mask_bytes(mask & 0xf);
    }
}

WN_INLINE wn_line_t wn_line_expand(const uint8_t *words, unsigned mask)
{
    const uint8_t *end = words + wn_mask_bytes(mask);
    wn_line_t line;

    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++, mask >>= WN_NEON_WORDS) {
        uint8x16_t compressed = end - words >= WN_VECTOR_BYTES
                                    ? vld1q_u8(words)
                                    : wn_neon_load_few(words, wn_bits_count(mask & 0xf));

        line.part[i] = wn_neon_expand(compressed, mask & 0xf);
        words += wn_mask_bytes(mask & 0xf);
    }
    return line;
}

#endif
