/* Unpacks a chunk into its target, and clears the target's old data where the chunk is zero. */
#include "codec/cursor.h"

WN_INLINE void clear_line(uint8_t *line, const wn_lines_t *to_clear)
{
    if (to_clear == &wn_lines_all || wn_line_any(wn_line_load(line))) {
        wn_line_store(line, wn_line_zero());
    }
}

WN_INLINE void clear_page(uint8_t *target, uint64_t map, const wn_lines_t *to_clear)
{
    while (map != 0) {
        uint8_t *line = target + wn_bits_take(&map) * WN_LINE_BYTES;

        wn_line_prefetch_ahead(line);
        clear_line(line, to_clear);
    }
}

void WN_KERNEL(clear)(void *target, unsigned lines, const wn_lines_t *to_clear,
                      const wn_lines_t *live)
{
    for (size_t page = 0; page < wn_chunk_pages(lines); page++) {
        clear_page((uint8_t *)target + page * WN_PAGE_BYTES,
                   to_clear->page[page] & ~live->page[page] & wn_page_map(lines, page), to_clear);
    }
}

/* A raw chunk may hold lines of zeros. Those are written only if they are in @to_clear. */
WN_INLINE void unpack_raw(const uint8_t *source, unsigned lines, uint8_t *target,
                          const wn_lines_t *to_clear)
{
    for (size_t i = 0; i < lines; i++, source += WN_LINE_BYTES, target += WN_LINE_BYTES) {
        wn_line_t line = wn_line_load(source);

        wn_line_prefetch_soon(source);
        wn_line_prefetch_soon(target);
        if (WN_LIKELY(wn_line_any(line))) {
            wn_line_store(target, line);
        } else if (to_clear->page[i / WN_PAGE_LINES] >> i % WN_PAGE_LINES & 1) {
            clear_line(target, to_clear);
        }
    }
}

WN_INLINE void unpack_words(wn_cursor_t *cursor, uint8_t *target)
{
    for (uint64_t map = cursor->map; map != 0;) {
        wn_line_store(target + wn_bits_take(&map) * WN_LINE_BYTES, wn_cursor_take_words(cursor));
    }
}

WN_INLINE void unpack_lines(wn_cursor_t *cursor, size_t page, uint8_t *target)
{
    const uint8_t *source = wn_cursor_take_page(cursor, page);
    bool spread = wn_cursor_is_spread(cursor);

    for (uint64_t map = cursor->map, taken = 0; map != 0; taken++) {
        size_t i = wn_bits_take(&map);

        wn_line_store(target + i * WN_LINE_BYTES,
                      wn_line_load(source + (spread ? i : taken) * WN_LINE_BYTES));
    }
}

/* The cache misses of stores are served almost one at a time, whereas prefetches overlap. */
WN_INLINE void prefetch_page(uint8_t *target, uint64_t map)
{
    while (map != 0) {
        wn_line_prefetch_target(target + wn_bits_take(&map) * WN_LINE_BYTES);
    }
}

/* Writes the lines that @packed has, and adds them to @live. */
WN_INLINE void unpack_mapped(const wn_packed_t *packed, unsigned lines, uint8_t *target,
                             wn_lines_t *live)
{
    wn_cursor_t cursor;

    wn_cursor_open(&cursor, packed, lines);
    for (uint64_t pages = cursor.pages; pages != 0;) {
        size_t page = wn_bits_take(&pages);
        uint8_t *start = target + page * WN_PAGE_BYTES;

        wn_cursor_next_page(&cursor, lines, page);
        live->page[page] = cursor.map;
        prefetch_page(start, cursor.map);
        if (cursor.packing == WN_PACKING_WORDS) {
            unpack_words(&cursor, start);
        } else {
            unpack_lines(&cursor, page, start);
        }
    }
}

void WN_KERNEL(unpack)(const wn_packed_t *packed, unsigned lines, void *target,
                       const wn_lines_t *to_clear)
{
    wn_lines_t live = {{0}};

    if (packed->packing == WN_PACKING_RAW) {
        unpack_raw(packed->data, lines, target, to_clear);
        return;
    }
    if (!wn_packed_is_empty(packed)) {
        unpack_mapped(packed, lines, target, &live);
    }
    if (wn_lines_any(to_clear)) {
        WN_KERNEL(clear)(target, lines, to_clear, &live);
    }
}
