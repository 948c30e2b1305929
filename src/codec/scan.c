/* Finds the lines of a chunk that hold anything. On sparse data this is most of a call's time. */
#include "codec/line.h"

/* No branch in these loops depends on the data: with scattered non-zeros it would often be
 * mispredicted. */
WN_INLINE void scan_page_exactly(wn_type_t type, const uint8_t *source, size_t lines, size_t page,
                                 wn_scan_t *scan)
{
    uint64_t live = 0;
    uint64_t dirty = 0;
    unsigned words = 0;

    for (size_t i = 0; i < lines; i++, source += WN_LINE_BYTES) {
        wn_line_t line = wn_line_load(source);
        unsigned mask = wn_line_mask(wn_line_clean(type, line));

        dirty |= (uint64_t)wn_line_any(line) << i;
        live |= (uint64_t)(mask != 0) << i;
        words += wn_bits_count(mask);
    }
    scan->live.page[page] = live;
    scan->dirty.page[page] = dirty;
    scan->words += words;
}

/* Scans a page in fewer instructions, by treating every word with a bit set as non-zero. If the
 * page has a -0.0, an infinity or a NaN, it returns false and leaves @scan unchanged. */
WN_INLINE bool scan_page_quickly(wn_type_t type, const uint8_t *source, size_t lines, size_t page,
                                 wn_scan_t *scan)
{
    _Alignas(WN_LINE_BYTES) uint32_t masks[WN_PAGE_LINES];
    wn_line_t flags = wn_line_zero();
    uint64_t live = 0;
    unsigned words = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < lines; i++, source += WN_LINE_BYTES) {
        wn_line_t line = wn_line_load(source);

        wn_line_prefetch_ahead(source);
        masks[i] = wn_line_mask(line);
        words += wn_bits_count(masks[i]);
        WN_UNROLLED
        for (int j = 0; j < WN_LINE_VECTORS; j++) {
            flags.part[0] |= wn_vector_flag_minus_zero(type, line.part[j]);
            flags.part[0] |= wn_vector_flag_not_finite(type, line.part[j]);
        }
    }
    flags.part[0] = wn_vector_signs(type, flags.part[0]);
    if (wn_line_any(flags)) {
        return false;
    }
    for (size_t i = lines; i < WN_PAGE_LINES; i++) {
        masks[i] = 0;
    }
    for (size_t i = 0; i < WN_PAGE_LINES; i += WN_LINE_WORDS) {
        live |= (uint64_t)wn_line_mask(wn_line_load(&masks[i])) << i;
    }
    scan->live.page[page] = live;
    scan->dirty.page[page] = live;
    scan->words += words;
    return true;
}

WN_INLINE void scan_chunk(wn_type_t type, const uint8_t *source, unsigned lines, wn_scan_t *scan)
{
    bool is_plain = true;

    wn_scan_reset(scan);
    for (size_t page = 0; page < wn_chunk_pages(lines); page++, source += WN_PAGE_BYTES) {
        if (!scan_page_quickly(type, source, wn_page_lines(lines, page), page, scan)) {
            scan_page_exactly(type, source, wn_page_lines(lines, page), page, scan);
            is_plain = false;
        }
    }
    scan->is_scattered = is_plain && !wn_type_is_half(type) &&
                         wn_is_scattered(wn_lines_count(&scan->live), scan->words);
}

void WN_KERNEL(scan)(wn_type_t type, const void *source, unsigned lines, wn_scan_t *scan)
{
    switch (type) {
    case WN_TYPE_FLOAT32:
        scan_chunk(WN_TYPE_FLOAT32, source, lines, scan);
        break;
    case WN_TYPE_FLOAT64:
        scan_chunk(WN_TYPE_FLOAT64, source, lines, scan);
        break;
    case WN_TYPE_FLOAT16:
    case WN_TYPE_BFLOAT16:
        scan_chunk(WN_TYPE_FLOAT16, source, lines, scan);
        break;
    default: /* Integers of every width have the same zero. */
        scan_chunk(WN_TYPE_INT32, source, lines, scan);
        break;
    }
}
