#include "agg/mem/sample.h"

#include "base/util.h"

#include <string.h>

enum {
    STRIDE = 15,     /* lines; off any power of two, so that no column of a table is favoured */
    SAMPLES_MIN = 4, /* a shorter chunk is soon scanned */
};

typedef uint32_t words_t __attribute__((vector_size(16)));

/* Sign bits are ignored whatever the type, which can only make a line look emptier. */
static unsigned count_words(const uint8_t *line)
{
    words_t counts = {0};
    words_t words;

#pragma GCC unroll 4
    for (size_t at = 0; at < WN_LINE_BYTES; at += sizeof words) {
        memcpy(&words, line + at, sizeof words);
        counts -= (words_t)((words & UINT32_C(0x7fff7fff)) != 0);
    }
    return counts[0] + counts[1] + counts[2] + counts[3];
}

bool wn_sample_chunk(const uint8_t *source, unsigned lines, unsigned full_from, wn_scan_t *scan,
                     uint32_t *words)
{
    unsigned samples = 0;
    unsigned counted = 0;
    unsigned live = 0;

    /* Left to the loop below, the cache misses would come one after another. */
    for (size_t line = 0; line < lines; line += STRIDE) {
        __builtin_prefetch(source + line * WN_LINE_BYTES);
        __builtin_prefetch(source + (line + 1) * WN_LINE_BYTES - 1);
    }
    for (size_t line = 0; line < lines; line += STRIDE, samples++) {
        unsigned count = count_words(source + line * WN_LINE_BYTES);

        if (full_from == 0 && count < WN_LINE_WORDS) {
            return false;
        }
        live += count > 0;
        counted += count;
    }
    if (samples < SAMPLES_MIN || WN_MAX(full_from, 1) * live < samples) {
        return false;
    }

    *words = counted * lines / samples;
    wn_sample_assume_full(scan, lines);
    return true;
}

void wn_sample_assume_full(wn_scan_t *scan, unsigned lines)
{
    *scan = (wn_scan_t){.words = lines * WN_LINE_WORDS};
    for (unsigned line = 0; line < lines; line += WN_PAGE_LINES) {
        scan->live.page[line / WN_PAGE_LINES] =
            UINT64_MAX >> (WN_PAGE_LINES - WN_MIN(lines - line, WN_PAGE_LINES));
    }
    scan->dirty = scan->live;
}

void wn_sample_coarsen(wn_scan_t *scan)
{
    scan->words = 0;
    scan->is_scattered = false;
    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        if (scan->live.page[page] != 0) {
            scan->words += __builtin_popcountll(scan->live.page[page]) * WN_LINE_WORDS;
        }
    }
}

/* Returns whether all the stretch's samples are like its first, which @is_live describes. */
static bool stretch_is_even(const uint8_t *start, size_t bytes, bool is_live)
{
    enum { SAMPLES = 16 };

    for (size_t i = 1; i < SAMPLES; i++) {
        if ((count_words(start + i * (bytes - WN_LINE_BYTES) / SAMPLES) > 0) != is_live) {
            return false;
        }
    }
    return true;
}

/* Empty stretches are looked at only once a full one has been found, which spares sparse buffers.
 */
bool wn_sample_is_lumpy(const uint8_t *source, size_t bytes)
{
    enum { STRETCHES_MAX = 64, STRETCH_MIN = 8192 };
    size_t stretches = WN_MIN(bytes / STRETCH_MIN, STRETCHES_MAX);
    size_t length = stretches > 0 ? bytes / stretches : 0;
    uint64_t live = 0;
    bool has_found = true;

    for (size_t i = 0; i < stretches; i++) {
        live |= (uint64_t)(count_words(source + i * length) > 0) << i;
    }
    for (int is_live = 1; is_live >= 0 && has_found; is_live--) {
        has_found = false;
        for (size_t i = 0; i < stretches && !has_found; i++) {
            has_found = (int)(live >> i & 1) == is_live &&
                        stretch_is_even(source + i * length, length, is_live);
        }
    }
    return has_found;
}
