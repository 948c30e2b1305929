/* Packs a scanned chunk. Every packing writes -0.0 as +0.0. */
#include "codec/line.h"
#include "codec/stream.h"

/* Returns the end of the maps. */
WN_INLINE uint8_t *pack_maps(const wn_lines_t *live, uint64_t pages, uint8_t *body)
{
    for (; pages != 0; body += WN_MAP_BYTES) {
        memcpy(body, &live->page[wn_bits_take(&pages)], WN_MAP_BYTES);
    }
    return body;
}

WN_INLINE void pack_lines(wn_type_t type, const uint8_t *source, const wn_lines_t *live,
                          uint64_t pages, uint8_t *body)
{
    body = pack_maps(live, pages, body);
    while (pages != 0) {
        size_t page = wn_bits_take(&pages);

        for (uint64_t map = live->page[page]; map != 0; body += WN_LINE_BYTES) {
            size_t offset = page * WN_PAGE_BYTES + wn_bits_take(&map) * WN_LINE_BYTES;

            wn_line_store(body, wn_line_clean(type, wn_line_load(source + offset)));
        }
    }
}

WN_INLINE void pack_words(wn_type_t type, const uint8_t *source, const wn_lines_t *live,
                          uint64_t pages, uint8_t *body)
{
    uint8_t *masks = pack_maps(live, pages, body);
    uint8_t *words = masks + wn_masks_bytes(wn_lines_count(live));

    /* Zero the padding after the masks. If there is no padding, the last mask overwrites this. */
    wn_mask_store(words - WN_MASK_BYTES, 0);
    while (pages != 0) {
        size_t page = wn_bits_take(&pages);

        for (uint64_t map = live->page[page]; map != 0; masks += WN_MASK_BYTES) {
            size_t offset = page * WN_PAGE_BYTES + wn_bits_take(&map) * WN_LINE_BYTES;
            wn_line_t line = wn_line_clean(type, wn_line_load(source + offset));
            unsigned mask = wn_line_mask(line);

            wn_mask_store(masks, mask);
            wn_line_compress(words, mask, line);
            words += wn_mask_bytes(mask);
        }
    }
}

WN_INLINE wn_line_t raw_line(wn_type_t type, const uint8_t *source, const wn_lines_t *live,
                             size_t index)
{
    source += index * WN_LINE_BYTES;
    wn_line_prefetch_soon(source);
    if (WN_LIKELY(live->page[index / WN_PAGE_LINES] >> index % WN_PAGE_LINES & 1)) {
        return wn_line_clean(type, wn_line_load(source));
    }
    return wn_line_zero();
}

WN_INLINE void pack_raw(wn_type_t type, const uint8_t *source, unsigned lines,
                        const wn_lines_t *live, uint8_t *body)
{
    for (size_t i = 0; i < lines; i++, body += WN_LINE_BYTES) {
        wn_line_prefetch_soon_for_write(body);
        wn_line_store(body, raw_line(type, source, live, i));
    }
}

WN_INLINE void stream_raw(wn_type_t type, const uint8_t *source, unsigned lines,
                          const wn_lines_t *live, uint8_t *body)
{
    for (size_t i = 0; i < lines; i++, body += WN_LINE_BYTES) {
        wn_line_stream(body, raw_line(type, source, live, i));
    }
    wn_stream_finish();
}

WN_INLINE void pack_chunk(wn_type_t type, const uint8_t *source, unsigned lines,
                          const wn_lines_t *live, const wn_packed_t *packed, uint8_t *body,
                          bool is_streamed)
{
    switch (packed->packing) {
    case WN_PACKING_LINES:
        pack_lines(type, source, live, packed->pages, body);
        break;
    case WN_PACKING_WORDS:
        pack_words(type, source, live, packed->pages, body);
        break;
    case WN_PACKING_RAW:
        if (is_streamed) {
            stream_raw(type, source, lines, live, body);
        } else {
            pack_raw(type, source, lines, live, body);
        }
        break;
    default:
        break;
    }
}

static void pack(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                 const wn_packed_t *packed, void *body, bool is_streamed)
{
    switch (type) {
    case WN_TYPE_FLOAT32:
        pack_chunk(WN_TYPE_FLOAT32, source, lines, &scan->live, packed, body, is_streamed);
        break;
    case WN_TYPE_FLOAT64:
        pack_chunk(WN_TYPE_FLOAT64, source, lines, &scan->live, packed, body, is_streamed);
        break;
    case WN_TYPE_FLOAT16:
    case WN_TYPE_BFLOAT16:
        pack_chunk(WN_TYPE_FLOAT16, source, lines, &scan->live, packed, body, is_streamed);
        break;
    default: /* Integers of every width have the same zero. */
        pack_chunk(WN_TYPE_INT32, source, lines, &scan->live, packed, body, is_streamed);
        break;
    }
}

void WN_KERNEL(pack)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                     const wn_packed_t *packed, void *body)
{
    pack(type, source, lines, scan, packed, body, false);
}

void WN_KERNEL(stream)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                       const wn_packed_t *packed, void *body)
{
    pack(type, source, lines, scan, packed, body, (uintptr_t)body % WN_STREAM_ALIGNMENT == 0);
}
