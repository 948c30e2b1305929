/* Adds plain arrays. A short sum gains nothing from finding its zeros, and has no time for it. */
#include "codec/float_mode.h"
#include "codec/total.h"

WN_INLINE wn_line_t add_line(wn_type_t type, const void *const *sources, unsigned count,
                             size_t offset)
{
    wn_total_t sum = wn_total_zero();

#pragma GCC unroll 2
    for (unsigned i = 0; i < count; i++) {
        sum = wn_total_add(type, sum, wn_line_load((const uint8_t *)sources[i] + offset));
    }
    return wn_total_finish(type, sum);
}

/* Adds the whole lines from @offset to @end, and writes those that are not +0, or were not. */
WN_INLINE void add_sparingly(wn_type_t type, const void *const *sources, unsigned count,
                             size_t offset, size_t end, uint8_t *target)
{
    wn_line_t spare;

    for (; offset < end; offset += WN_LINE_BYTES) {
        wn_line_t sum = add_line(type, sources, count, offset);
        unsigned changes = (unsigned)wn_line_any(sum) | wn_line_any(wn_line_load(target + offset));

        wn_line_store_if(changes, target + offset, sum, &spare);
    }
}

/* Returns the offset of the first line that starts in a later page than the one at @offset. */
WN_INLINE size_t next_page(const uint8_t *target, size_t offset)
{
    return offset +
           wn_round_up(WN_PAGE_BYTES - (uintptr_t)(target + offset) % WN_PAGE_BYTES, WN_LINE_BYTES);
}

WN_INLINE void add_lines(wn_type_t type, const void *const *sources, unsigned count, size_t bytes,
                         uint8_t *target, bool spares_zeros)
{
    size_t whole = bytes - bytes % WN_LINE_BYTES;
    size_t offset = 0;

    /* A page whose first line is not zero is in use, and needs no care. Its last line may reach
     * into the next page, and so always gets that. */
    while (spares_zeros && offset < whole) {
        size_t end = WN_MIN(next_page(target, offset), whole);

        if (wn_line_any(wn_line_load(target + offset))) {
            for (; offset + WN_LINE_BYTES < end; offset += WN_LINE_BYTES) {
                wn_line_store(target + offset, add_line(type, sources, count, offset));
            }
        }
        add_sparingly(type, sources, count, offset, end, target);
        offset = end;
    }
    for (; offset < whole; offset += WN_LINE_BYTES) {
        wn_line_store(target + offset, add_line(type, sources, count, offset));
    }
    if (offset < bytes) {
        wn_line_t last = add_line(type, sources, count, offset);

        memcpy(target + offset, &last, bytes - offset);
    }
}

/* Two operands get a loop of their own, which keeps their addresses in registers. */
WN_INLINE void add_as(wn_type_t type, const void *const *sources, unsigned count, size_t bytes,
                      void *target, bool spares_zeros)
{
    if (count == 2) {
        add_lines(type, (const void *const[]){sources[0], sources[1]}, 2, bytes, target,
                  spares_zeros);
    } else {
        add_lines(type, sources, count, bytes, target, spares_zeros);
    }
}

/* It is never inlined, for the reason that float_mode.h gives. */
static __attribute__((noinline)) void add(wn_type_t type, const void *const *sources,
                                          unsigned count, size_t bytes, void *target,
                                          bool spares_zeros)
{
    switch (type) {
    case WN_TYPE_INT8:
        add_as(WN_TYPE_INT8, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_INT16:
        add_as(WN_TYPE_INT16, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_INT32:
        add_as(WN_TYPE_INT32, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_INT64:
        add_as(WN_TYPE_INT64, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_FLOAT32:
        add_as(WN_TYPE_FLOAT32, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_FLOAT64:
        add_as(WN_TYPE_FLOAT64, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_FLOAT16:
        add_as(WN_TYPE_FLOAT16, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_BFLOAT16:
        add_as(WN_TYPE_BFLOAT16, sources, count, bytes, target, spares_zeros);
        break;
    case WN_TYPE_COUNT:
        break;
    }
}

void WN_KERNEL(sum_dense)(wn_type_t type, const void *const *sources, unsigned count, size_t bytes,
                          void *target, bool spares_zeros)
{
    wn_float_mode_t mode;

    wn_float_mode_enter(&mode);
    add(type, sources, count, bytes, target, spares_zeros);
    wn_float_mode_leave(&mode);
}
