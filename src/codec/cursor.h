/* A cursor reads a well-formed packed chunk of any packing, a page at a time. The caller must step
 * through the pages in cursor->pages in order, and take every line in each page's map, in order. */
#ifndef WN_CODEC_CURSOR_H
#define WN_CODEC_CURSOR_H

#include "codec/line.h"

typedef struct {
    const uint8_t *maps;   /* the next map; for a view, its set of live lines */
    const uint8_t *masks;  /* the next mask */
    const uint8_t *values; /* the next line or word; for a raw chunk or a view, the chunk */
    uint64_t map;          /* the lines that are present in the current page */
    unsigned pages;        /* the pages in which any line is present */
    wn_packing_t packing;
} wn_cursor_t;

WN_INLINE bool wn_packed_is_empty(const wn_packed_t *packed)
{
    return packed->packing == WN_PACKING_EMPTY ||
           (packed->packing == WN_PACKING_VIEW && !wn_lines_any(&packed->scan->live));
}

WN_INLINE void wn_cursor_skip_masks(wn_cursor_t *cursor)
{
    size_t live = 0;

    for (const uint8_t *map = cursor->maps; map < cursor->masks; map += WN_MAP_BYTES) {
        live += wn_bits_count(wn_map_load(map));
    }
    cursor->values += wn_masks_bytes(live);
}

/* @packed must not be empty. */
WN_INLINE void wn_cursor_open(wn_cursor_t *cursor, const wn_packed_t *packed, unsigned lines)
{
    cursor->maps = packed->data;
    cursor->masks = cursor->maps + wn_maps_bytes(packed->pages);
    cursor->values = cursor->masks;
    cursor->pages = packed->pages;
    cursor->packing = packed->packing;

    if (packed->packing == WN_PACKING_WORDS) {
        wn_cursor_skip_masks(cursor);
    } else if (packed->packing == WN_PACKING_RAW) {
        cursor->pages = (1U << wn_chunk_pages(lines)) - 1;
    } else if (packed->packing == WN_PACKING_VIEW) {
        cursor->maps = (const uint8_t *)&packed->scan->live;
        cursor->pages = wn_lines_pages(&packed->scan->live);
    }
}

/* Whether each line is stored at its own offset in the chunk. If not, the lines that are present
 * are stored back to back. */
WN_INLINE bool wn_cursor_is_spread(const wn_cursor_t *cursor)
{
    return cursor->packing == WN_PACKING_RAW || cursor->packing == WN_PACKING_VIEW;
}

/* Moves to @page, which must be the next one in cursor->pages. */
WN_INLINE void wn_cursor_next_page(wn_cursor_t *cursor, unsigned lines, size_t page)
{
    if (cursor->packing == WN_PACKING_RAW) {
        cursor->map = wn_page_map(lines, page);
    } else if (cursor->packing == WN_PACKING_VIEW) {
        cursor->map = wn_map_load(cursor->maps + page * WN_MAP_BYTES);
    } else {
        cursor->map = wn_map_load(cursor->maps);
        cursor->maps += WN_MAP_BYTES;
    }
}

/* Takes all lines of the current page at once, from any packing except words. Returns the address
 * of the first line, or of the start of the page if the lines are spread. */
WN_INLINE const uint8_t *wn_cursor_take_page(wn_cursor_t *cursor, size_t page)
{
    const uint8_t *values = cursor->values;

    if (wn_cursor_is_spread(cursor)) {
        return values + page * WN_PAGE_BYTES;
    }
    cursor->values += (size_t)wn_bits_count(cursor->map) * WN_LINE_BYTES;
    return values;
}

/* Takes the next line of a chunk that is packed as words. */
WN_INLINE wn_line_t wn_cursor_take_words(wn_cursor_t *cursor)
{
    unsigned mask = wn_mask_load(cursor->masks);
    wn_line_t line = wn_line_expand(cursor->values, mask);

    cursor->masks += WN_MASK_BYTES;
    cursor->values += wn_mask_bytes(mask);
    return line;
}

#endif
