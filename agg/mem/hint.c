#include "agg/mem/hint.h"

#include "base/util.h"

#include <limits.h>

/* Returns the first block in [block, end) whose bit is @value, or else @end. */
static size_t find_block(const uint8_t *bitmap, size_t block, size_t end, bool value)
{
    while (block < end) {
        unsigned byte = (uint8_t)(value ? bitmap[block / CHAR_BIT] : ~bitmap[block / CHAR_BIT]);
        unsigned rest = byte >> block % CHAR_BIT;

        if (rest != 0) {
            return WN_MIN(block + __builtin_ctz(rest), end);
        }
        block += CHAR_BIT - block % CHAR_BIT;
    }
    return end;
}

/* Adds the @count lines of @part, which begins at line @first, to @set. */
static void lines_merge(wn_lines_t *set, const wn_lines_t *part, size_t first, size_t count)
{
    size_t shift = first % WN_PAGE_LINES;

    for (size_t i = 0; i < wn_div_up(count, WN_PAGE_LINES); i++) {
        size_t page = first / WN_PAGE_LINES + i;

        set->page[page] |= part->page[i] << shift;
        if (shift > 0 && page + 1 < WN_CHUNK_PAGES) {
            set->page[page + 1] |= part->page[i] >> (WN_PAGE_LINES - shift);
        }
    }
}

void wn_hint_scan(const wn_codec_t *codec, const wn_buffer_t *buffer, size_t chunk, wn_scan_t *scan)
{
    const wn_hint_t *hint = &buffer->hint;
    const uint8_t *source = wn_buffer_source(buffer, chunk);
    size_t start = wn_buffer_offset(buffer, chunk);
    size_t size = (size_t)wn_buffer_lines(buffer, chunk) * WN_LINE_BYTES;
    size_t end = wn_div_up(start + size, hint->block_bytes);
    size_t block = start / hint->block_bytes;
    size_t done = 0; /* lines; two runs of blocks can share one */
    wn_scan_t part;

    *scan = (wn_scan_t){0};
    while ((block = find_block(hint->bitmap, block, end, true)) < end) {
        size_t from = WN_MAX(block * hint->block_bytes, start) - start;
        size_t first = WN_MAX(from / WN_LINE_BYTES, done);

        block = find_block(hint->bitmap, block, end, false);
        done = wn_div_up(WN_MIN(block * hint->block_bytes - start, size), WN_LINE_BYTES);
        if (done > first) {
            codec->scan(buffer->type, source + first * WN_LINE_BYTES, done - first, &part);
            lines_merge(&scan->live, &part.live, first, done - first);
            lines_merge(&scan->dirty, &part.dirty, first, done - first);
            scan->words += part.words;
        }
    }
}
