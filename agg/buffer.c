#include "agg/buffer.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Below this, sharing a buffer among more roots costs more messages than it saves time. */
    SPAN_MIN = 4096,
    AHEAD_BURST = 8,
};

wn_status_t wn_buffer_init(wn_buffer_t *buffer, const wn_codec_t *codec)
{
    *buffer = (wn_buffer_t){.codec = codec};
    buffer->scans = malloc(WN_WINDOW_SPANS * sizeof *buffer->scans);
    return buffer->scans != NULL ? WN_OK : WN_ERR_NO_MEMORY;
}

void wn_buffer_cleanup(wn_buffer_t *buffer)
{
    free(buffer->scans);
    buffer->scans = NULL;
}

/* The longest span that gives every root about the same number. */
static size_t choose_span_bytes(size_t bytes, size_t roots)
{
    size_t turns = WN_MAX(wn_div_up(bytes, roots * WN_WIRE_SPAN_MAX), 1);

    return WN_MAX(wn_round_up(wn_div_up(bytes, roots * turns), WN_LINE_BYTES), SPAN_MIN);
}

void wn_buffer_begin(wn_buffer_t *buffer, wn_type_t type, const void *source, void *target,
                     size_t bytes, size_t roots)
{
    buffer->type = type;
    buffer->source = source;
    buffer->target = target;
    buffer->tail_bytes = bytes % WN_LINE_BYTES;
    buffer->whole_bytes = bytes - buffer->tail_bytes;
    buffer->span_bytes = choose_span_bytes(buffer->whole_bytes, roots);
    buffer->whole_spans = wn_div_up(buffer->whole_bytes, buffer->span_bytes);
    buffer->spans = buffer->whole_spans + (buffer->tail_bytes > 0);
    buffer->scanned = 0;
    buffer->live_words = 0;
    if (buffer->tail_bytes > 0) {
        memset(buffer->tail, 0, sizeof buffer->tail);
        memcpy(buffer->tail, buffer->source + buffer->whole_bytes, buffer->tail_bytes);
    }
}

const wn_scan_t *wn_buffer_scan(wn_buffer_t *buffer, size_t span)
{
    for (; buffer->scanned <= span; buffer->scanned++) {
        wn_scan_t *scan = &buffer->scans[buffer->scanned % WN_WINDOW_SPANS];

        buffer->codec->scan(buffer->type, wn_buffer_source(buffer, buffer->scanned),
                            wn_buffer_lines(buffer, buffer->scanned), scan);
        buffer->live_words += scan->words;
    }
    return &buffer->scans[span % WN_WINDOW_SPANS];
}

void wn_buffer_scan_ahead(wn_buffer_t *buffer, size_t limit)
{
    size_t end = WN_MIN(buffer->scanned + AHEAD_BURST, WN_MIN(limit, buffer->spans));

    if (buffer->scanned > 0 && buffer->scanned < end &&
        wn_buffer_scan(buffer, buffer->scanned - 1)->words < buffer->span_bytes / 16) {
        wn_buffer_scan(buffer, end - 1);
    }
}

const wn_lines_t *wn_buffer_stale(const wn_buffer_t *buffer, size_t span)
{
    static const wn_lines_t all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                    UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    static_assert(WN_SPAN_PAGES == 8, "a word for each page");

    return buffer->target == buffer->source ? &buffer->scans[span % WN_WINDOW_SPANS].dirty : &all;
}

void wn_buffer_commit(wn_buffer_t *buffer, size_t span)
{
    if (span < buffer->whole_spans) {
        return;
    }

    uint8_t *target = buffer->target + buffer->whole_bytes;
    if (buffer->target != buffer->source || memcmp(target, buffer->tail, buffer->tail_bytes) != 0) {
        memcpy(target, buffer->tail, buffer->tail_bytes);
    }
}
