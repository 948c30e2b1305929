/* Helpers for sets of lines, and for the sizes of the parts of a packed chunk. */
#ifndef WN_CODEC_LAYOUT_H
#define WN_CODEC_LAYOUT_H

#include "base/util.h"
#include "codec/kernels.h"

#include <string.h>

enum {
    WN_WORD_BYTES = WN_LINE_BYTES / WN_LINE_WORDS,
    WN_PAGE_BYTES = WN_PAGE_LINES * WN_LINE_BYTES,
    WN_MAP_BYTES = 8,
    WN_MASK_BYTES = 2,
};

WN_INLINE unsigned wn_bits_count(uint64_t bits)
{
#if defined(__x86_64__) && !defined(__POPCNT__)
    /* Without POPCNT the builtin is a library call, which the compiler guards with a branch on the
     * data. */
    bits -= bits >> 1 & UINT64_MAX / 3;
    bits = (bits & UINT64_MAX / 5) + (bits >> 2 & UINT64_MAX / 5);
    bits = (bits + (bits >> 4)) & UINT64_MAX / 17;
    return (unsigned)(bits * (UINT64_MAX / 255) >> 56);
#else
    return (unsigned)__builtin_popcountll(bits);
#endif
}

/* Clears the lowest set bit, and returns its index. */
WN_INLINE size_t wn_bits_take(uint64_t *bits)
{
    size_t place = (unsigned)__builtin_ctzll(*bits);

    *bits &= *bits - 1;
    return place;
}

/* The number of pages in a chunk of @lines, counting a partial last page. */
WN_INLINE size_t wn_chunk_pages(unsigned lines)
{
    return wn_div_up(lines, WN_PAGE_LINES);
}

/* The number of lines that a chunk of @lines has in @page. */
WN_INLINE size_t wn_page_lines(unsigned lines, size_t page)
{
    return WN_MIN(lines - page * WN_PAGE_LINES, WN_PAGE_LINES);
}

/* A map of all the lines that a chunk of @lines has in @page. */
WN_INLINE uint64_t wn_page_map(unsigned lines, size_t page)
{
    return UINT64_MAX >> (WN_PAGE_LINES - wn_page_lines(lines, page));
}

WN_INLINE bool wn_lines_any(const wn_lines_t *set)
{
    uint64_t any = 0;

#pragma GCC unroll 8
    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        any |= set->page[page];
    }
    return any != 0;
}

/* Bit i says whether @set has a line in page i. */
WN_INLINE unsigned wn_lines_pages(const wn_lines_t *set)
{
    unsigned pages = 0;

#pragma GCC unroll 8
    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        pages |= (unsigned)(set->page[page] != 0) << page;
    }
    return pages;
}

WN_INLINE unsigned wn_lines_count(const wn_lines_t *set)
{
    unsigned count = 0;

#pragma GCC unroll 8
    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        count += wn_bits_count(set->page[page]);
    }
    return count;
}

/* Whether @words non-zero words in @live lines are so scattered that it is faster to add them one
 * by one than a line at a time. */
WN_INLINE bool wn_is_scattered(size_t live, size_t words)
{
    return words <= 2 * live;
}

/* The size of the maps of the set @pages. */
WN_INLINE size_t wn_maps_bytes(unsigned pages)
{
    return (size_t)wn_bits_count(pages) * WN_MAP_BYTES;
}

/* The size of the masks of @live lines, with their padding. */
WN_INLINE size_t wn_masks_bytes(size_t live)
{
    return wn_round_up(live * WN_MASK_BYTES, WN_WORD_BYTES);
}

/* The size of the words that @mask names. */
WN_INLINE size_t wn_mask_bytes(uint64_t mask)
{
    return (size_t)wn_bits_count(mask) * WN_WORD_BYTES;
}

WN_INLINE uint64_t wn_map_load(const uint8_t *source)
{
    uint64_t map;

    memcpy(&map, source, sizeof(map));
    return map;
}

WN_INLINE unsigned wn_mask_load(const uint8_t *source)
{
    uint16_t mask;

    memcpy(&mask, source, sizeof(mask));
    return mask;
}

WN_INLINE void wn_mask_store(uint8_t *target, unsigned mask)
{
    uint16_t narrow = (uint16_t)mask;

    memcpy(target, &narrow, sizeof(narrow));
}

#endif
