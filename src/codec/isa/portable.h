/* The part of line.h for any processor. A line is four vectors of 16 bytes, which the compiler
 * maps to whatever registers the target has. */
#ifndef WN_CODEC_ISA_PORTABLE_H
#define WN_CODEC_ISA_PORTABLE_H

#include <string.h>

WN_INLINE uint64_t wn_portable_fold(wn_vector_t vector)
{
    return ((wn_vector_u64_t)vector)[0] | ((wn_vector_u64_t)vector)[1];
}

WN_INLINE bool wn_line_any(wn_line_t line)
{
    return wn_portable_fold(line.part[0] | line.part[1] | line.part[2] | line.part[3]) != 0;
}

WN_INLINE unsigned wn_line_mask(wn_line_t line)
{
    const wn_vector_t weights = {1, 2, 4, 8};
    wn_vector_t bits = {0};

    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        bits |= (wn_vector_t)(line.part[i] != 0) & weights << 4 * i;
    }
    uint64_t folded = wn_portable_fold(bits);
    return (uint32_t)(folded | folded >> 32);
}

WN_INLINE void wn_line_compress(uint8_t *words, unsigned mask, wn_line_t line)
{
    uint32_t all[WN_LINE_WORDS];

    wn_line_store(all, line);
    for (uint64_t rest = mask; rest != 0; words += WN_WORD_BYTES) {
        memcpy(words, &all[wn_bits_take(&rest)], WN_WORD_BYTES);
    }
}

/* Each word is broadcast and masked into place. If the line were built in memory a word at a time,
 * loading it would stall on store forwarding. */
WN_INLINE wn_line_t wn_line_expand(const uint8_t *words, unsigned mask)
{
    static const uint32_t window[2 * WN_LINE_WORDS] = {[WN_LINE_WORDS] = UINT32_MAX};
    wn_line_t line = wn_line_zero();

    for (uint64_t rest = mask; rest != 0; words += WN_WORD_BYTES) {
        wn_line_t place = wn_line_load(&window[WN_LINE_WORDS - wn_bits_take(&rest)]);
        uint32_t word;

        memcpy(&word, words, sizeof(word));
        WN_UNROLLED
        for (int i = 0; i < WN_LINE_VECTORS; i++) {
            line.part[i] |= place.part[i] & word;
        }
    }
    return line;
}

#endif
