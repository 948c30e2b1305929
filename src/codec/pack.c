/* Packs a scanned chunk. Apart from pack_shared(), it writes -0.0 as +0.0. */
#include "codec/line.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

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

WN_INLINE void pack_chunk(wn_type_t type, const uint8_t *source, unsigned lines,
                          const wn_lines_t *live, const wn_packed_t *packed, uint8_t *body)
{
    switch (packed->packing) {
    case WN_PACKING_LINES:
        pack_lines(type, source, live, packed->pages, body);
        break;
    case WN_PACKING_WORDS:
        pack_words(type, source, live, packed->pages, body);
        break;
    case WN_PACKING_RAW:
        pack_raw(type, source, lines, live, body);
        break;
    default:
        break;
    }
}

void WN_KERNEL(pack)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                     const wn_packed_t *packed, void *body)
{
    switch (type) {
    case WN_TYPE_FLOAT32:
        pack_chunk(WN_TYPE_FLOAT32, source, lines, &scan->live, packed, body);
        break;
    case WN_TYPE_FLOAT64:
        pack_chunk(WN_TYPE_FLOAT64, source, lines, &scan->live, packed, body);
        break;
    case WN_TYPE_FLOAT16:
    case WN_TYPE_BFLOAT16:
        pack_chunk(WN_TYPE_FLOAT16, source, lines, &scan->live, packed, body);
        break;
    default: /* Integers of every width have the same zero. */
        pack_chunk(WN_TYPE_INT32, source, lines, &scan->live, packed, body);
        break;
    }
}

/* An ordinary store to a line that another core has read must first fetch the line from that core.
 * A string move writes whole lines without fetching them, which is up to twice as fast. memcpy()
 * chooses one only for some sizes and addresses. */
WN_INLINE void overwrite(void *target, const void *source, size_t bytes,
                         WN_UNUSED bool is_non_temporal)
{
#if defined(__x86_64__) && !defined(WN_SANITIZED)
    if (is_non_temporal && (uintptr_t)target % sizeof(__m128i) == 0) {
#pragma GCC unroll 4
        for (size_t i = 0; i < bytes / sizeof(__m128i); i++) {
            _mm_stream_si128((__m128i *)target + i, _mm_loadu_si128((const __m128i *)source + i));
        }
        _mm_sfence(); /* a later store with release order would not wait for these */
        return;
    }
    __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(bytes) : : "memory");
#else
    memcpy(target, source, bytes);
#endif
}

void WN_KERNEL(pack_shared)(wn_type_t type, const void *source, unsigned lines,
                            const wn_scan_t *scan, const wn_packed_t *packed, void *body,
                            bool is_non_temporal)
{
    if (packed->packing == WN_PACKING_RAW && wn_lines_count(&scan->live) == lines) {
        overwrite(body, source, packed->size, is_non_temporal);
    } else {
        WN_KERNEL(pack)(type, source, lines, scan, packed, body);
    }
}
