/* The caller's buffers, cut into spans. The cut depends only on the size and the plan, so all
 * ranks make the same one.
 *
 * The codec takes whole lines. Bytes left over after the last one are a span of their own, which
 * lives in a padded copy here. */
#ifndef WN_AGG_BUFFER_H
#define WN_AGG_BUFFER_H

#include "agg/call.h"
#include "agg/wire.h"

typedef struct {
    size_t roots; /* that spans are dealt among */
    size_t span_max;
} wn_cut_t;

typedef struct {
    wn_type_t type;
    const uint8_t *source;
    uint8_t *target; /* the source, when in place */
    wn_hint_t hint;
    uint64_t drop_limit;
    size_t whole_bytes;
    size_t tail_bytes;
    size_t span_bytes;
    size_t whole_spans;
    size_t spans;
    uint8_t tail[WN_LINE_BYTES];
} wn_buffer_t;

/* Reads neither buffer. */
void wn_buffer_cut(wn_buffer_t *buffer, const wn_call_t *call, wn_cut_t cut);

/* Where @span starts; or for the one after the last, the buffer's size. */
static inline size_t wn_buffer_offset(const wn_buffer_t *buffer, size_t span)
{
    if (span >= buffer->spans) {
        return buffer->whole_bytes + buffer->tail_bytes;
    }
    return span < buffer->whole_spans ? span * buffer->span_bytes : buffer->whole_bytes;
}

/* For buffers in host memory, as are the functions after wn_buffer_lines(). */
void wn_buffer_load_tail(wn_buffer_t *buffer);

static inline void wn_buffer_begin(wn_buffer_t *buffer, const wn_call_t *call, size_t roots)
{
    wn_buffer_cut(buffer, call, (wn_cut_t){roots, WN_WIRE_SPAN_MAX});
    wn_buffer_load_tail(buffer);
}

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

/* The lines of a span's target that may not be +0, given the @scan of its source. */
const wn_lines_t *wn_buffer_stale(const wn_buffer_t *buffer, const wn_scan_t *scan);

/* Call once the sum is in the span's target. */
void wn_buffer_commit(wn_buffer_t *buffer, size_t span);

#endif
