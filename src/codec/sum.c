/* Adds packed chunks a page at a time, in one of three ways. A dense page is added in registers,
 * taking one line of every operand at once, and so is a well-filled page of two operands. Any other
 * page is added one operand at a time, into an accumulator that stays in the L1 cache.
 *
 * All three give the same bits. A sum that starts from +0 is never -0.0, so adding a zero to it
 * changes nothing, and it does not matter which zeros an operand leaves out. */
#include "codec/cursor.h"
#include "codec/float_mode.h"
#include "codec/total.h"

enum {
    /* More streams than the L1 cache has ways would evict each other. */
    DENSE_MAX_OPERANDS = 8,
};

/* The operands that have lines in one page. */
typedef struct {
    wn_cursor_t *cursors[WN_SUM_MAX_TERMS];
    unsigned count;
    uint64_t map; /* the lines that any of them has */
    bool dense;   /* there are few of them, and each has every line of the page, whole */
    bool is_pair; /* there are two of them, and neither is packed as words */
} terms_t;

/* One page of the sum. */
typedef struct {
    uint8_t *target;
    uint64_t live;
    unsigned words;
} output_t;

WN_INLINE void terms_gather(terms_t *terms, wn_cursor_t *cursors, unsigned count, unsigned lines,
                            size_t page)
{
    uint64_t whole = UINT64_MAX;

    terms->count = 0;
    terms->map = 0;
    for (wn_cursor_t *cursor = cursors; cursor < cursors + count; cursor++) {
        if (cursor->pages >> page & 1) {
            wn_cursor_next_page(cursor, lines, page);
            terms->cursors[terms->count++] = cursor;
            terms->map |= cursor->map;
            whole &= cursor->packing == WN_PACKING_WORDS ? 0 : cursor->map;
        }
    }
    terms->dense = whole == wn_page_map(lines, page) && terms->count <= DENSE_MAX_OPERANDS;
    terms->is_pair = terms->count == 2 && terms->cursors[0]->packing != WN_PACKING_WORDS &&
                     terms->cursors[1]->packing != WN_PACKING_WORDS;
}

WN_INLINE void output_line(wn_type_t type, output_t *output, size_t index, wn_total_t sum)
{
    wn_line_t line = wn_total_finish(type, sum);
    unsigned mask = wn_line_mask(line);

    if (WN_LIKELY(mask != 0)) {
        wn_line_store(output->target + index * WN_LINE_BYTES, line);
        output->live |= UINT64_C(1) << index;
        output->words += wn_bits_count(mask);
    }
}

WN_INLINE void sum_lines(wn_type_t type, const uint8_t *const *sources, unsigned count,
                         size_t lines, output_t *output)
{
    /* A copy can stay in registers, as no store to the target can alias it. */
    output_t copy = *output;

    for (size_t i = 0; i < lines; i++) {
        wn_total_t sum = wn_total_zero();

#pragma GCC unroll 2
        for (unsigned term = 0; term < count; term++) {
            const uint8_t *source = sources[term] + i * WN_LINE_BYTES;

            wn_line_prefetch_soon(source);
            sum = wn_total_add(type, sum, wn_line_load(source));
        }
        wn_line_prefetch_soon_for_write(copy.target + i * WN_LINE_BYTES);
        output_line(type, &copy, i, sum);
    }
    *output = copy;
}

WN_INLINE void sum_dense(wn_type_t type, const terms_t *terms, size_t page, output_t *output)
{
    const uint8_t *sources[DENSE_MAX_OPERANDS];
    size_t lines = wn_bits_count(terms->map);

    for (unsigned term = 0; term < terms->count; term++) {
        sources[term] = wn_cursor_take_page(terms->cursors[term], page);
    }
    /* Two ranks that exchange their inputs add every chunk, so two operands get an unrolled
     * loop. */
    if (terms->count == 2) {
        sum_lines(type, (const uint8_t *const[]){sources[0], sources[1]}, 2, lines, output);
    } else {
        sum_lines(type, sources, terms->count, lines, output);
    }
}

/* Reads one operand's lines of a page in step with another operand's, without branching on which
 * lines it has. */
typedef struct {
    const uint8_t *values;
    uint64_t map;
    size_t step;   /* bytes to advance after taking a line; 0 if the lines are spread */
    size_t stride; /* bytes for each line index; 0 unless the lines are spread */
} reader_t;

WN_INLINE reader_t reader_open(wn_cursor_t *cursor, size_t page)
{
    size_t stride = wn_cursor_is_spread(cursor) ? WN_LINE_BYTES : 0;

    return (reader_t){wn_cursor_take_page(cursor, page), cursor->map, WN_LINE_BYTES - stride,
                      stride};
}

WN_INLINE wn_line_t reader_take(reader_t *reader, size_t index)
{
    static const wn_line_t zeros;
    uintptr_t has = -(uintptr_t)(reader->map >> index & 1);
    const uint8_t *line = reader->values + index * reader->stride;

    wn_line_prefetch_soon(line);
    reader->values += reader->step & has;
    return wn_line_load((const void *)(((uintptr_t)line & has) | ((uintptr_t)&zeros & ~has)));
}

/* Like output_line(), for sums that are often zero. */
WN_INLINE void output_mixed_line(wn_type_t type, output_t *output, size_t index, wn_total_t sum,
                                 wn_line_t *spare)
{
    wn_line_t line = wn_total_finish(type, sum);
    unsigned mask = wn_line_mask(line);

    wn_line_store_if(mask != 0, output->target + index * WN_LINE_BYTES, line, spare);
    output->live |= (uint64_t)(mask != 0) << index;
    output->words += wn_bits_count(mask);
}

WN_INLINE void sum_pair(wn_type_t type, const terms_t *terms, size_t page, output_t *output)
{
    reader_t first = reader_open(terms->cursors[0], page);
    reader_t second = reader_open(terms->cursors[1], page);
    output_t copy = *output;
    wn_line_t spare;

    for (uint64_t map = terms->map; map != 0;) {
        size_t i = wn_bits_take(&map);
        wn_total_t sum = wn_total_add(type, wn_total_zero(), reader_take(&first, i));

        output_mixed_line(type, &copy, i, wn_total_add(type, sum, reader_take(&second, i)), &spare);
    }
    *output = copy;
}

/* Prefetching the target here, a line at a time, hides its cache misses behind the arithmetic. */
WN_INLINE void accumulate_line(wn_type_t type, wn_totals_t *sums, uint8_t *target, size_t index,
                               wn_line_t term)
{
    wn_line_prefetch_target(target + index * WN_LINE_BYTES);
    wn_total_store(type, sums, index, wn_total_add(type, wn_total_load(type, sums, index), term));
}

WN_INLINE void accumulate_words(wn_type_t type, wn_totals_t *sums, uint8_t *target,
                                wn_cursor_t *cursor)
{
    /* A copy can stay in registers, as no store to the sums can alias it. */
    wn_cursor_t copy = *cursor;

    while (copy.map != 0) {
        accumulate_line(type, sums, target, wn_bits_take(&copy.map), wn_cursor_take_words(&copy));
    }
    cursor->masks = copy.masks;
    cursor->values = copy.values;
}

WN_INLINE void accumulate_lines(wn_type_t type, wn_totals_t *sums, uint8_t *target,
                                wn_cursor_t *cursor, size_t page)
{
    const uint8_t *source = wn_cursor_take_page(cursor, page);
    bool spread = wn_cursor_is_spread(cursor);

    for (uint64_t map = cursor->map, taken = 0; map != 0; taken++) {
        size_t i = wn_bits_take(&map);

        accumulate_line(type, sums, target, i,
                        wn_line_load(source + (spread ? i : taken) * WN_LINE_BYTES));
    }
}

WN_INLINE void sum_sparse(wn_type_t type, const terms_t *terms, size_t page, wn_totals_t *sums,
                          output_t *output)
{
    for (uint64_t map = terms->map; map != 0;) {
        wn_total_store(type, sums, wn_bits_take(&map), wn_total_zero());
    }
    for (unsigned term = 0; term < terms->count; term++) {
        if (terms->cursors[term]->packing == WN_PACKING_WORDS) {
            accumulate_words(type, sums, output->target, terms->cursors[term]);
        } else {
            accumulate_lines(type, sums, output->target, terms->cursors[term], page);
        }
    }
    for (uint64_t map = terms->map; map != 0;) {
        size_t i = wn_bits_take(&map);

        output_line(type, output, i, wn_total_load(type, sums, i));
    }
}

WN_INLINE void sum_page_as(wn_type_t type, const terms_t *terms, size_t page, wn_totals_t *sums,
                           output_t *output)
{
    if (terms->dense) {
        sum_dense(type, terms, page, output);
    } else if (terms->is_pair && 4 * wn_bits_count(terms->map) > WN_PAGE_LINES) {
        sum_pair(type, terms, page, output);
    } else {
        sum_sparse(type, terms, page, sums, output);
    }
}

WN_INLINE void sum_page(wn_type_t type, const terms_t *terms, size_t page, output_t *output)
{
    _Alignas(WN_LINE_BYTES) wn_totals_t sums[1];

    switch (type) {
    case WN_TYPE_INT8:
        sum_page_as(WN_TYPE_INT8, terms, page, sums, output);
        break;
    case WN_TYPE_INT16:
        sum_page_as(WN_TYPE_INT16, terms, page, sums, output);
        break;
    case WN_TYPE_INT32:
        sum_page_as(WN_TYPE_INT32, terms, page, sums, output);
        break;
    case WN_TYPE_INT64:
        sum_page_as(WN_TYPE_INT64, terms, page, sums, output);
        break;
    case WN_TYPE_FLOAT32:
        sum_page_as(WN_TYPE_FLOAT32, terms, page, sums, output);
        break;
    case WN_TYPE_FLOAT64:
        sum_page_as(WN_TYPE_FLOAT64, terms, page, sums, output);
        break;
    case WN_TYPE_FLOAT16:
        sum_page_as(WN_TYPE_FLOAT16, terms, page, sums, output);
        break;
    case WN_TYPE_BFLOAT16:
        sum_page_as(WN_TYPE_BFLOAT16, terms, page, sums, output);
        break;
    case WN_TYPE_COUNT:
        break;
    }
}

/* Writes the lines where the sum is not zero, and adds them to scan->live. It is never inlined,
 * for the reason that float_mode.h gives. */
static __attribute__((noinline)) void sum_chunk(wn_type_t type, wn_cursor_t *cursors,
                                                unsigned count, unsigned lines, void *target,
                                                wn_scan_t *scan)
{
    uint64_t pages = 0;

    for (unsigned i = 0; i < count; i++) {
        pages |= cursors[i].pages;
    }
    while (pages != 0) {
        size_t page = wn_bits_take(&pages);
        output_t output = {.target = (uint8_t *)target + page * WN_PAGE_BYTES};
        terms_t terms;

        terms_gather(&terms, cursors, count, lines, page);
        sum_page(type, &terms, page, &output);
        scan->live.page[page] = output.live;
        scan->words += output.words;
    }
}

void WN_KERNEL(sum)(wn_type_t type, const wn_packed_t *operands, unsigned count, unsigned lines,
                    void *target, const wn_lines_t *to_clear, wn_scan_t *scan)
{
    wn_cursor_t cursors[WN_SUM_MAX_TERMS];
    unsigned opened = 0;
    wn_scan_t result; /* a copy, as @to_clear and the views' sets may point into @scan */

    if (WN_KERNEL(sum_scattered)(type, operands, count, lines, target, to_clear, scan)) {
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        if (!wn_packed_is_empty(&operands[i])) {
            wn_cursor_open(&cursors[opened++], &operands[i], lines);
        }
    }

    wn_scan_reset(&result);
    if (opened > 0) {
        wn_float_mode_t mode;

        wn_float_mode_enter(&mode);
        sum_chunk(type, cursors, opened, lines, target, &result);
        wn_float_mode_leave(&mode);
    }
    if (wn_lines_any(to_clear)) {
        WN_KERNEL(clear)(target, lines, to_clear, &result.live);
    }
    scan->live = result.live;
    scan->dirty = result.live;
    scan->words = result.words;
    scan->is_scattered = false;
}
