/* Finds the lines of a span that hold anything. On sparse data this is most of a call's time. */
#include "codec/line.h"

/* No branch here depends on the data: with scattered non-zeros it would often be mispredicted. */
WN_INLINE void scan_page(wn_type_t type, const uint8_t *source, size_t lines, size_t page,
                         wn_scan_t *scan)
{
    uint64_t live = 0;
    uint64_t dirty = 0;
    unsigned words = 0;

    for (size_t i = 0; i < lines; i++, source += WN_LINE_BYTES) {
        wn_line_t line = wn_line_load(source);
        unsigned mask = wn_line_mask(wn_line_clean(type, line));

        wn_line_prefetch_ahead(source);
        dirty |= (uint64_t)wn_line_any(line) << i;
        live |= (uint64_t)(mask != 0) << i;
        words += wn_bits_count(mask);
    }
    scan->live.page[page] = live;
    scan->dirty.page[page] = dirty;
    scan->words += words;
}

WN_INLINE void scan_span(wn_type_t type, const uint8_t *source, unsigned lines, wn_scan_t *scan)
{
    wn_scan_reset(scan);
    for (size_t page = 0; page < wn_span_pages(lines); page++) {
        scan_page(type, source + page * WN_PAGE_BYTES, wn_page_lines(lines, page), page, scan);
    }
}

void WN_KERNEL(scan)(wn_type_t type, const void *source, unsigned lines, wn_scan_t *scan)
{
    switch (type) {
    case WN_TYPE_FLOAT32:
        scan_span(WN_TYPE_FLOAT32, source, lines, scan);
        break;
    case WN_TYPE_FLOAT64:
        scan_span(WN_TYPE_FLOAT64, source, lines, scan);
        break;
    default: /* Integers of every width have the same zero. */
        scan_span(WN_TYPE_INT32, source, lines, scan);
        break;
    }
}
