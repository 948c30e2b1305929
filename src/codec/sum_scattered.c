/* Adds operands with scattered values to a chunk in place, a word at a time. By the time they
 * arrive the chunk has left the cache. This touches only the words that the operands hold, which is
 * about half the cache lines that adding whole lines would touch.
 *
 * It gives the same bits as sum.c. The sum of two terms does not depend on their order, so a word
 * that only one packed operand holds is added straight to the chunk. The few words that several
 * operands hold, the collisions, are added in operand order. */
#include "codec/cursor.h"
#include "codec/float_mode.h"

enum {
    MAX_TERMS = 1024,
    MAX_COLLISIONS = 32, /* each costs a search of all the terms */
};

/* The terms are the words of all operands except the view, in order. A term's place is the index of
 * its word in the chunk. */
typedef struct {
    uint32_t places[MAX_TERMS + WN_LINE_WORDS];
    uint32_t values[MAX_TERMS];
    uint16_t used[WN_CHUNK_LINES]; /* for each line, a mask of the words that have a term */
    wn_lines_t lines;
    uint32_t collisions[MAX_COLLISIONS]; /* a place is listed once for each repeat */
    size_t collision_count;
    size_t count;
    size_t before_view; /* terms that precede the view in the order of addition */
} terms_t;

typedef struct {
    uint8_t *chunk;
    uint32_t words;  /* non-zero words in the chunk */
    bool has_cancel; /* the sum of some word was zero */
} output_t;

/* Appends to @list, for each set bit of the 16-bit @mask, @first plus the bit's index. Returns the
 * new end of the list. */
WN_INLINE uint32_t *list_bits(uint32_t *list, unsigned mask, size_t first)
{
    static const uint32_t steps[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

    /* A vector compress avoids mispredicted branches, but pays only where it is one instruction. */
    if (WN_LINE_VECTORS > 1) {
        for (uint64_t rest = mask; rest != 0; list++) {
            *list = (uint32_t)(first + wn_bits_take(&rest));
        }
        return list;
    }

    wn_line_t line = wn_line_load(steps);
    line.part[0] += (uint32_t)first;
    wn_line_compress((uint8_t *)list, mask, line);
    return list + wn_bits_count(mask);
}

/* Lists the lines of a packed chunk, and adds them to @set. Returns how many there are. */
WN_INLINE size_t list_lines(uint32_t *list, wn_cursor_t *cursor, unsigned lines, wn_lines_t *set)
{
    uint32_t *end = list;

    for (uint64_t pages = cursor->pages; pages != 0;) {
        size_t page = wn_bits_take(&pages);

        wn_cursor_next_page(cursor, lines, page);
        set->page[page] |= cursor->map;
        WN_UNROLLED
        for (unsigned i = 0; i < WN_PAGE_LINES; i += WN_LINE_WORDS) {
            end = list_bits(end, (uint16_t)(cursor->map >> i), page * WN_PAGE_LINES + i);
        }
    }
    return (size_t)(end - list);
}

/* Appends the places of the words that @masks select in the lines of @list. Returns false if there
 * are too many collisions. It prefetches the chunk's words, to hide their cache misses behind this
 * work. It is not inlined, because it would then run out of registers. */
static __attribute__((noinline)) bool terms_place(terms_t *terms, const uint32_t *list, size_t live,
                                                  const uint8_t *masks, const uint8_t *chunk)
{
    uint32_t *end = &terms->places[terms->count];

#pragma GCC unroll 2
    for (size_t i = 0; i < live; i++) {
        unsigned mask = wn_mask_load(masks + i * WN_MASK_BYTES);
        unsigned used = terms->used[list[i]];
        size_t first = (size_t)list[i] * WN_LINE_WORDS;

        __builtin_prefetch(chunk + (first + (unsigned)__builtin_ctz(mask)) * WN_WORD_BYTES, 1);
        terms->used[list[i]] = (uint16_t)(used | mask);
        end = list_bits(end, mask, first);
        if (WN_UNLIKELY(used & mask)) {
            uint32_t *collision = &terms->collisions[terms->collision_count];

            terms->collision_count += wn_bits_count(used & mask);
            if (terms->collision_count > MAX_COLLISIONS) {
                return false;
            }
            list_bits(collision, used & mask, first);
        }
    }
    return true;
}

/* Appends an operand's words to the terms. Returns false if they are not scattered, or do not
 * fit. */
WN_INLINE bool terms_append(terms_t *terms, const wn_packed_t *packed, unsigned lines,
                            const uint8_t *chunk)
{
    uint32_t list[WN_CHUNK_LINES];
    wn_cursor_t cursor;

    wn_cursor_open(&cursor, packed, lines);
    size_t bytes = packed->size - (size_t)(cursor.values - (const uint8_t *)packed->data);
    size_t words = bytes / WN_WORD_BYTES;
    size_t live = list_lines(list, &cursor, lines, &terms->lines);
    if (!wn_is_scattered(live, words) || terms->count + words > MAX_TERMS ||
        !terms_place(terms, list, live, cursor.masks, chunk)) {
        return false;
    }
    memcpy(&terms->values[terms->count], cursor.values, bytes);
    terms->count += words;
    return true;
}

WN_INLINE bool terms_gather(terms_t *terms, const wn_packed_t *operands, unsigned count,
                            unsigned lines, const uint8_t *chunk)
{
    terms->count = 0;
    terms->collision_count = 0;
    terms->before_view = 0;
    wn_line_store(&terms->lines, wn_line_zero());
#pragma GCC unroll 16
    for (size_t i = 0; i < WN_CHUNK_LINES; i += WN_LINE_BYTES / WN_MASK_BYTES) {
        wn_line_store(&terms->used[i], wn_line_zero());
    }

    for (const wn_packed_t *packed = operands; packed < operands + count; packed++) {
        if (packed->packing == WN_PACKING_VIEW) {
            terms->before_view = terms->count;
        } else if (packed->packing == WN_PACKING_WORDS &&
                   !terms_append(terms, packed, lines, chunk)) {
            return false;
        }
    }
    /* terms_find() reads a whole line of places at a time, and must find no match past the end. */
    memset(&terms->places[terms->count], UINT8_MAX, WN_LINE_BYTES);
    return true;
}

/* Bit i says whether term @from + i is at @place. */
WN_INLINE unsigned terms_find(const terms_t *terms, size_t from, uint32_t place)
{
    wn_line_t line = wn_line_load(&terms->places[from]);

    WN_UNROLLED
    for (int i = 0; i < WN_LINE_VECTORS; i++) {
        line.part[i] ^= place;
    }
    return wn_line_mask(line) ^ UINT16_MAX;
}

WN_INLINE uint32_t output_load(const output_t *output, size_t place)
{
    uint32_t word;

    memcpy(&word, output->chunk + place * WN_WORD_BYTES, sizeof(word));
    return word;
}

WN_INLINE void output_store(output_t *output, size_t place, uint32_t own, uint32_t sum)
{
    if (WN_UNLIKELY(sum == 0)) {
        output->has_cancel = true;
        if (own == 0) {
            return;
        }
        output->words--;
    }
    output->words += own == 0;
    memcpy(output->chunk + place * WN_WORD_BYTES, &sum, sizeof(sum));
}

/* Adds all terms at @place in order, and then zeroes them, so that the main loop changes nothing
 * when it adds them again. */
WN_INLINE void add_collision(wn_type_t type, terms_t *terms, uint32_t place, output_t *output)
{
    uint32_t own = output_load(output, place);
    uint32_t own_pending = own;
    uint32_t sum = 0;

    for (size_t from = 0; from < terms->count; from += WN_LINE_WORDS) {
        for (uint64_t found = terms_find(terms, from, place); found != 0;) {
            size_t i = from + wn_bits_take(&found);

            if (i >= terms->before_view) {
                sum = wn_word_add(type, sum, own_pending);
                own_pending = 0;
            }
            sum = wn_word_add(type, sum, terms->values[i]);
            terms->values[i] = 0;
        }
    }
    output_store(output, place, own, wn_word_add(type, sum, own_pending));
}

WN_INLINE output_t add_terms_as(wn_type_t type, terms_t *terms, output_t output)
{
    size_t count = terms->count;

    for (size_t i = 0; i < terms->collision_count; i++) {
        add_collision(type, terms, terms->collisions[i], &output);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t place = terms->places[i];
        uint32_t own = output_load(&output, place);

        output_store(&output, place, own, wn_word_add(type, own, terms->values[i]));
    }
    return output;
}

/* It is never inlined, for the reason that float_mode.h gives. */
static __attribute__((noinline)) output_t add_terms(wn_type_t type, terms_t *terms, output_t output)
{
    switch (type) {
    case WN_TYPE_INT8:
        return add_terms_as(WN_TYPE_INT8, terms, output);
    case WN_TYPE_INT16:
        return add_terms_as(WN_TYPE_INT16, terms, output);
    case WN_TYPE_FLOAT32:
        return add_terms_as(WN_TYPE_FLOAT32, terms, output);
    default:
        return add_terms_as(WN_TYPE_INT32, terms, output);
    }
}

/* Removes from @live the lines whose sum is all zero. */
WN_INLINE void drop_cancelled(const terms_t *terms, const uint8_t *chunk, wn_lines_t *live)
{
    for (size_t i = 0; i < terms->count; i++) {
        size_t line = terms->places[i] / WN_LINE_WORDS;

        if (!wn_line_any(wn_line_load(chunk + line * WN_LINE_BYTES))) {
            live->page[line / WN_PAGE_LINES] &= ~(UINT64_C(1) << line % WN_PAGE_LINES);
        }
    }
}

/* Returns the view among @operands if there is exactly one, at least one other operand is packed as
 * words, and the rest are empty. Otherwise returns NULL. */
WN_INLINE const wn_packed_t *find_view(const wn_packed_t *operands, unsigned count)
{
    const wn_packed_t *view = NULL;
    bool has_words = false;

    for (const wn_packed_t *packed = operands; packed < operands + count; packed++) {
        if (packed->packing == WN_PACKING_VIEW && view == NULL) {
            view = packed;
        } else if (packed->packing == WN_PACKING_WORDS) {
            has_words = true;
        } else if (packed->packing != WN_PACKING_EMPTY) {
            return NULL;
        }
    }
    return has_words ? view : NULL;
}

bool WN_KERNEL(sum_scattered)(wn_type_t type, const wn_packed_t *operands, unsigned count,
                              unsigned lines, void *target, const wn_lines_t *to_clear,
                              wn_scan_t *scan)
{
    const wn_packed_t *view = find_view(operands, count);
    _Alignas(WN_LINE_BYTES) terms_t terms;
    wn_float_mode_t mode;

    if (view == NULL || view->data != target || !view->scan->is_scattered ||
        wn_type_size(type) > WN_WORD_BYTES || wn_type_is_half(type) ||
        memcmp(to_clear, &view->scan->live, sizeof(*to_clear)) != 0 ||
        !terms_gather(&terms, operands, count, lines, target)) {
        return false;
    }

    wn_float_mode_enter(&mode);
    output_t output = add_terms(type, &terms, (output_t){target, view->scan->words, false});
    wn_float_mode_leave(&mode);

    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        scan->live.page[page] = view->scan->live.page[page] | terms.lines.page[page];
    }
    if (output.has_cancel) {
        drop_cancelled(&terms, target, &scan->live);
    }
    scan->dirty = scan->live;
    scan->words = output.words;
    scan->is_scattered = false;
    return true;
}
