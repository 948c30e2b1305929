/* Computes the size of a packed chunk. measure() does so from a scan, to choose the packing.
 * check() does so from the chunk's own maps and masks, to verify that it is well formed. */
#include "codec/layout.h"

wn_packed_t WN_KERNEL(measure)(const wn_scan_t *scan, unsigned lines)
{
    if (scan->words == 0) {
        return (wn_packed_t){.packing = WN_PACKING_EMPTY};
    }

    unsigned pages = wn_lines_pages(&scan->live);
    size_t live = wn_lines_count(&scan->live);
    size_t as_raw = (size_t)lines * WN_LINE_BYTES;
    size_t as_lines = wn_maps_bytes(pages) + live * WN_LINE_BYTES;
    size_t as_words =
        wn_maps_bytes(pages) + wn_masks_bytes(live) + (size_t)scan->words * WN_WORD_BYTES;
    size_t as_mapped = WN_MIN(as_lines, as_words);

    if (as_raw <= as_mapped) {
        return (wn_packed_t){.size = (uint16_t)as_raw, .packing = WN_PACKING_RAW};
    }
    return (wn_packed_t){
        .size = (uint16_t)as_mapped,
        .packing = as_lines <= as_words ? WN_PACKING_LINES : WN_PACKING_WORDS,
        .pages = (uint8_t)pages,
    };
}

/* Returns the number of lines in the maps, or 0 if a map is empty or names a line past the chunk's
 * end. */
static size_t check_maps(const uint8_t *maps, uint64_t pages, unsigned lines)
{
    size_t live = 0;

    for (; pages != 0; maps += WN_MAP_BYTES) {
        uint64_t map = wn_map_load(maps);

        if (map == 0 || (map & ~wn_page_map(lines, wn_bits_take(&pages))) != 0) {
            return 0;
        }
        live += wn_bits_count(map);
    }
    return live;
}

/* Whether no mask is empty, and together they name exactly @size bytes of words. */
static bool check_masks(const uint8_t *masks, size_t live, size_t size)
{
    const uint64_t ones = UINT64_C(0x0001000100010001);
    uint64_t borrows = 0;
    size_t named = 0;
    size_t i = 0;

    /* Tests four masks at once: subtracting 1 from a mask sets a clear top bit only if the mask was
     * 0. */
    for (; i + 4 <= live; i += 4) {
        uint64_t four = wn_map_load(masks + i * WN_MASK_BYTES);

        borrows |= (four - ones) & ~four;
        named += wn_mask_bytes(four);
    }
    for (; i < live; i++) {
        unsigned mask = wn_mask_load(masks + i * WN_MASK_BYTES);

        borrows |= (mask - 1) & ~mask;
        named += wn_mask_bytes(mask);
    }
    return (borrows & ones << 15) == 0 && named == size;
}

static bool check_words(const uint8_t *masks, size_t live, size_t size)
{
    if (size < wn_masks_bytes(live)) {
        return false;
    }
    if (live % 2 != 0 && wn_mask_load(masks + live * WN_MASK_BYTES) != 0) {
        return false;
    }
    return check_masks(masks, live, size - wn_masks_bytes(live));
}

static bool check_mapped(const wn_packed_t *packed, unsigned lines)
{
    const uint8_t *data = packed->data;
    size_t maps = wn_maps_bytes(packed->pages);

    if (packed->size < maps || packed->size > WN_CHUNK_BYTES ||
        packed->pages >> wn_chunk_pages(lines) != 0) {
        return false;
    }

    size_t live = check_maps(data, packed->pages, lines);
    if (live == 0) {
        return false;
    }
    if (packed->packing == WN_PACKING_LINES) {
        return packed->size - maps == live * WN_LINE_BYTES;
    }
    return check_words(data + maps, live, packed->size - maps);
}

bool WN_KERNEL(check)(const wn_packed_t *packed, unsigned lines)
{
    switch (packed->packing) {
    case WN_PACKING_EMPTY:
        return packed->pages == 0 && packed->size == 0;
    case WN_PACKING_RAW:
        return packed->pages == 0 && packed->size == lines * WN_LINE_BYTES;
    case WN_PACKING_LINES:
    case WN_PACKING_WORDS:
        return check_mapped(packed, lines);
    default:
        return false;
    }
}
