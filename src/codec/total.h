/* The running sum of one line. Half types keep theirs in fp32, and are rounded once, at the end. */
#ifndef WN_CODEC_TOTAL_H
#define WN_CODEC_TOTAL_H

#include "codec/half.h"
#include "codec/line.h"

typedef struct {
    wn_line_t low;
    wn_line_t high; /* for half types only */
} wn_total_t;

/* The running sums of a page. Only 16-bit floats touch @high, so for other types it takes no room
 * in the cache. */
typedef struct {
    wn_line_t low[WN_PAGE_LINES];
    wn_line_t high[WN_PAGE_LINES];
} wn_totals_t;

WN_INLINE wn_total_t wn_total_zero(void)
{
    return (wn_total_t){wn_line_zero(), wn_line_zero()};
}

WN_INLINE wn_total_t wn_total_load(wn_type_t type, const wn_totals_t *totals, size_t index)
{
    return (wn_total_t){wn_line_load(&totals->low[index]), wn_type_is_half(type)
                                                               ? wn_line_load(&totals->high[index])
                                                               : wn_line_zero()};
}

WN_INLINE void wn_total_store(wn_type_t type, wn_totals_t *totals, size_t index, wn_total_t total)
{
    wn_line_store(&totals->low[index], total.low);
    if (wn_type_is_half(type)) {
        wn_line_store(&totals->high[index], total.high);
    }
}

WN_INLINE wn_total_t wn_total_add(wn_type_t type, wn_total_t total, wn_line_t term)
{
    if (!wn_type_is_half(type)) {
        total.low = wn_line_add(type, total.low, term);
        return total;
    }
    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        wn_wide_t wide = type == WN_TYPE_FLOAT16 ? wn_float16_widen(term.part[i])
                                                 : wn_bfloat16_widen(term.part[i]);

        total.low.part[i] = wn_vector_add(WN_TYPE_FLOAT32, total.low.part[i], wide.low);
        total.high.part[i] = wn_vector_add(WN_TYPE_FLOAT32, total.high.part[i], wide.high);
    }
    return total;
}

/* Returns the finished line, with canonical NaNs. A sum of 16-bit floats is a multiple of their
 * smallest denormal, so it never rounds to -0.0. */
WN_INLINE wn_line_t wn_total_finish(wn_type_t type, wn_total_t total)
{
    if (!wn_type_is_half(type)) {
        return wn_line_canonical(type, total.low);
    }
    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        wn_wide_t wide = {wn_vector_canonical(WN_TYPE_FLOAT32, total.low.part[i]),
                          wn_vector_canonical(WN_TYPE_FLOAT32, total.high.part[i])};

        total.low.part[i] =
            type == WN_TYPE_FLOAT16 ? wn_float16_narrow(wide) : wn_bfloat16_narrow(wide);
    }
    return total.low;
}

#endif
