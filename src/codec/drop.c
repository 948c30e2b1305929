/* Removes from a scan the lines that hold only small floats. With the sign masked off, floats
 * compare as their bits do, and infinities and NaNs exceed every limit. */
#include "codec/line.h"

WN_INLINE bool line_exceeds(size_t width, wn_line_t line, uint64_t limit)
{
    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        wn_vector_t part = line.part[i];

        if (width == sizeof(uint16_t)) {
            line.part[i] = (wn_vector_t)(((wn_vector_u16_t)part & INT16_MAX) > (uint16_t)limit);
        } else if (width == sizeof(uint32_t)) {
            line.part[i] = (wn_vector_t)((part & INT32_MAX) > (uint32_t)limit);
        } else {
            line.part[i] = (wn_vector_t)(((wn_vector_u64_t)part & INT64_MAX) > limit);
        }
    }
    return wn_line_any(line);
}

WN_INLINE uint32_t drop_as(wn_type_t type, size_t width, const uint8_t *source, uint64_t limit,
                           wn_scan_t *scan)
{
    uint32_t dropped = 0;

    for (size_t page = 0; page < WN_CHUNK_PAGES; page++) {
        for (uint64_t map = scan->live.page[page]; map != 0;) {
            size_t i = wn_bits_take(&map);
            wn_line_t line = wn_line_load(source + page * WN_PAGE_BYTES + i * WN_LINE_BYTES);
            bool is_small = !line_exceeds(width, line, limit);

            scan->live.page[page] ^= (uint64_t)is_small << i;
            dropped += is_small * wn_bits_count(wn_line_mask(wn_line_clean(type, line)));
        }
    }
    scan->words -= dropped;
    scan->is_scattered &= dropped == 0;
    return dropped;
}

uint32_t WN_KERNEL(drop)(wn_type_t type, const void *source, uint64_t limit, wn_scan_t *scan)
{
    switch (type) {
    case WN_TYPE_FLOAT16:
    case WN_TYPE_BFLOAT16:
        return drop_as(WN_TYPE_FLOAT16, sizeof(uint16_t), source, limit, scan);
    case WN_TYPE_FLOAT32:
        return drop_as(WN_TYPE_FLOAT32, sizeof(float), source, limit, scan);
    case WN_TYPE_FLOAT64:
        return drop_as(WN_TYPE_FLOAT64, sizeof(double), source, limit, scan);
    default:
        return 0;
    }
}
