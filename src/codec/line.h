/* What the kernels do to one line. Most of it is the same for every instruction set; the rest is
 * declared here and defined by that set's header in isa/. */
#ifndef WN_CODEC_LINE_H
#define WN_CODEC_LINE_H

#include "codec/layout.h"
#include "codec/vector.h"

WN_INLINE wn_line_t wn_line_zero(void)
{
    return (wn_line_t){0};
}

WN_INLINE wn_line_t wn_line_load(const void *source)
{
    wn_line_t line;

    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        line.part[i] = ((const wn_vector_stored_t *)source)[i];
    }
    return line;
}

WN_INLINE void wn_line_store(void *target, wn_line_t line)
{
    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        ((wn_vector_stored_t *)target)[i] = line.part[i];
    }
}

WN_INLINE wn_line_t wn_line_add(wn_type_t type, wn_line_t sum, wn_line_t term)
{
    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        sum.part[i] = wn_vector_add(type, sum.part[i], term.part[i]);
    }
    return sum;
}

WN_INLINE wn_line_t wn_line_clean(wn_type_t type, wn_line_t line)
{
    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        line.part[i] = wn_vector_clean(type, line.part[i]);
    }
    return line;
}

WN_INLINE wn_line_t wn_line_canonical(wn_type_t type, wn_line_t line)
{
    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        line.part[i] = wn_vector_canonical(type, line.part[i]);
    }
    return line;
}

/* Stores @line at @target, or else at @spare. A branch would often be mispredicted. */
WN_INLINE void wn_line_store_if(bool condition, uint8_t *target, wn_line_t line, wn_line_t *spare)
{
    uintptr_t mask = -(uintptr_t)condition;

    wn_line_store((void *)(((uintptr_t)target & mask) | ((uintptr_t)spare & ~mask)), line);
}

/* Prefetches the line one page after @line, because the hardware prefetcher stops at the end of
 * each page. A prefetch never faults, so that line need not exist. */
WN_INLINE void wn_line_prefetch_ahead(const uint8_t *line)
{
    __builtin_prefetch(line + WN_PAGE_BYTES);
}

/* Prefetches a shorter distance ahead. It is for a loop that reads several streams, which must
 * share the memory requests that a core can have in flight. */
WN_INLINE void wn_line_prefetch_soon(const uint8_t *line)
{
    __builtin_prefetch(line + WN_PAGE_BYTES / 4);
}

/* Prefetches a stream that is being written. Another core may have read the line last, and asking
 * for ownership at once saves a second exchange with that core. */
WN_INLINE void wn_line_prefetch_soon_for_write(uint8_t *line)
{
    __builtin_prefetch(line + WN_PAGE_BYTES / 4, 1);
}

/* Prefetches a line that is about to be written. In most buffers it straddles two cache lines. */
WN_INLINE void wn_line_prefetch_target(uint8_t *line)
{
    __builtin_prefetch(line, 1);
    __builtin_prefetch(line + WN_LINE_BYTES - 1, 1);
}

/* A set of lines has the size of a line, so it is cleared with vector stores. Clearing the whole
 * struct would compile to a string instruction, whose start-up costs more than an empty sum. */
WN_INLINE void wn_scan_reset(wn_scan_t *scan)
{
    _Static_assert(sizeof(wn_lines_t) == WN_LINE_BYTES, "a set of lines is stored as a line");
    wn_line_store(&scan->live, wn_line_zero());
    wn_line_store(&scan->dirty, wn_line_zero());
    scan->words = 0;
    scan->is_scattered = false;
}

/* Whether any bit is set. */
WN_INLINE bool wn_line_any(wn_line_t line);

/* Bit i says whether word i has any bit set. */
WN_INLINE unsigned wn_line_mask(wn_line_t line);

/* Writes the words that @mask selects, back to back. It writes nothing past the last of them. */
WN_INLINE void wn_line_compress(uint8_t *words, unsigned mask, wn_line_t line);

/* Reverses wn_line_compress(). It reads nothing past the last word. */
WN_INLINE wn_line_t wn_line_expand(const uint8_t *words, unsigned mask);

#include WN_ISA_HEADER

#endif
