/* A reference implementation of the codec, which works an element at a time and shares no code with
 * the kernels. Every instruction set must match its bytes exactly, so they all match each other. */
#ifndef WN_UNIT_CODEC_ORACLE_H
#define WN_UNIT_CODEC_ORACLE_H

#include "codec/codec.h"

static inline bool oracle_has(const wn_lines_t *set, size_t line)
{
    return set->page[line / WN_PAGE_LINES] >> line % WN_PAGE_LINES & 1;
}

static inline void oracle_include(wn_lines_t *set, size_t line)
{
    set->page[line / WN_PAGE_LINES] |= UINT64_C(1) << line % WN_PAGE_LINES;
}

/* A sum so far. It starts as all zeros. */
typedef struct {
    uint8_t bytes[WN_CHUNK_BYTES];
    float unrounded[WN_CHUNK_BYTES / 2]; /* for half types */
} oracle_sum_t;

wn_scan_t oracle_scan(wn_type_t type, const uint8_t *chunk, unsigned lines);

/* Packs @chunk as lines, words or raw, even if that is not the smallest. The data is valid until
 * the next call, and its size may exceed what the codec allows. */
wn_packed_t oracle_pack(wn_type_t type, const uint8_t *chunk, unsigned lines, wn_packing_t packing);

/* Like oracle_pack(), with the packing that measure() must choose. */
wn_packed_t oracle_pack_smallest(wn_type_t type, const uint8_t *chunk, unsigned lines);

/* Adds @term to @sum, in the calling thread's floating-point mode. */
void oracle_add(wn_type_t type, oracle_sum_t *sum, const uint8_t *term, unsigned lines);

/* Copies to @target the lines of @sum that are not zero or are in @to_clear. */
void oracle_write(const uint8_t *sum, unsigned lines, uint8_t *target, const wn_lines_t *to_clear);

#endif
