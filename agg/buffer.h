/* The caller's buffers, cut into spans. The cut depends only on the size and the number of roots,
 * so all ranks make the same one.
 *
 * The codec takes whole lines. Bytes left over after the last one are a span of their own, which
 * lives in a padded copy here. */
#ifndef WN_AGG_BUFFER_H
#define WN_AGG_BUFFER_H

#include "agg/window.h"

typedef struct {
    const wn_codec_t *codec;
    wn_scan_t *scans; /* a ring of WN_WINDOW_SPANS */

    wn_type_t type;
    const uint8_t *source;
    uint8_t *target; /* the source, when in place */
    size_t whole_bytes;
    size_t tail_bytes;
    size_t span_bytes;
    size_t whole_spans;
    size_t spans;
    size_t scanned;      /* spans */
    uint64_t live_words; /* in them */
    uint8_t tail[WN_LINE_BYTES];
} wn_buffer_t;

wn_status_t wn_buffer_init(wn_buffer_t *buffer, const wn_codec_t *codec);
void wn_buffer_cleanup(wn_buffer_t *buffer);

void wn_buffer_begin(wn_buffer_t *buffer, wn_type_t type, const void *source, void *target,
                     size_t bytes, size_t roots);

static inline unsigned wn_buffer_lines(const wn_buffer_t *buffer, size_t span)
{
    if (span + 1 < buffer->whole_spans) {
        return buffer->span_bytes / WN_LINE_BYTES;
    }
    return span < buffer->whole_spans
               ? (buffer->whole_bytes - span * buffer->span_bytes) / WN_LINE_BYTES
               : 1;
}

static inline const void *wn_buffer_source(const wn_buffer_t *buffer, size_t span)
{
    return span < buffer->whole_spans ? buffer->source + span * buffer->span_bytes : buffer->tail;
}

static inline void *wn_buffer_target(wn_buffer_t *buffer, size_t span)
{
    return span < buffer->whole_spans ? buffer->target + span * buffer->span_bytes : buffer->tail;
}

/* What our input holds in @span, which must be inside the window. Each span is read once. */
const wn_scan_t *wn_buffer_scan(wn_buffer_t *buffer, size_t span);

/* Uses idle time to scan a few more spans below @limit. Not on dense input, which would be out of
 * the cache again by the time it is packed. */
void wn_buffer_scan_ahead(wn_buffer_t *buffer, size_t limit);

/* The lines of a scanned span's target that may not be +0. */
const wn_lines_t *wn_buffer_stale(const wn_buffer_t *buffer, size_t span);

/* Call once the sum is in the span's target. */
void wn_buffer_commit(wn_buffer_t *buffer, size_t span);

#endif
