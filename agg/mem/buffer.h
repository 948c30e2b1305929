/* The caller's buffers, cut into chunks. The cut depends only on the size and the plan, so all
 * ranks make the same one.
 *
 * The codec takes whole lines. Bytes left over after the last one are a chunk of their own, which
 * lives in a padded copy here.
 *
 * Chunks are numbered in the order in which they are summed. In an interleaved buffer that is not
 * their order in memory: stripes of a few chunks are taken from all over it. So where each rank has
 * filled its own share, all send at once, and not one after another. */
#ifndef WN_AGG_MEM_BUFFER_H
#define WN_AGG_MEM_BUFFER_H

#include "agg/mem/call.h"
#include "base/util.h"
#include "codec/codec.h"

typedef struct {
    wn_type_t type;
    const uint8_t *source;
    uint8_t *target; /* the source, when in place */
    wn_recipients_t recipients;
    wn_range_t block; /* the bytes of the sum that we keep */
    wn_hint_t hint;
    uint64_t drop_limit;
    size_t whole_bytes;
    size_t tail_bytes;
    size_t chunk_bytes;
    size_t whole_chunks;
    size_t chunks;
    size_t stripe;  /* chunks */
    size_t stripes; /* that are interleaved; the chunks after them stay in order */
    size_t step;    /* from one stripe to the next, modulo their number */
    uint8_t tail[WN_LINE_BYTES];
} wn_buffer_t;

/* Works out the chunks of @call, without reading its source or its target. */
void wn_buffer_cut(wn_buffer_t *buffer, const wn_call_t *call, wn_cut_t cut);

/* Returns the offset at which @chunk starts. Past the last chunk, that is the buffer's size. */
static inline size_t wn_buffer_offset(const wn_buffer_t *buffer, size_t chunk)
{
    if (chunk < buffer->stripes * buffer->stripe) {
        chunk = chunk / buffer->stripe * buffer->step % buffer->stripes * buffer->stripe +
                chunk % buffer->stripe;
    }
    if (chunk >= buffer->chunks) {
        return buffer->whole_bytes + buffer->tail_bytes;
    }
    return chunk < buffer->whole_chunks ? chunk * buffer->chunk_bytes : buffer->whole_bytes;
}

/* Returns the bytes of @chunk, wherever it lies. */
static inline wn_range_t wn_buffer_extent(const wn_buffer_t *buffer, size_t chunk)
{
    size_t start = wn_buffer_offset(buffer, chunk);

    return (wn_range_t){start, chunk < buffer->whole_chunks
                                   ? WN_MIN(start + buffer->chunk_bytes, buffer->whole_bytes)
                                   : start + buffer->tail_bytes};
}

/* Returns the bytes of @chunk's sum that we keep. If there are none, the range may be reversed. */
static inline wn_range_t wn_buffer_kept(const wn_buffer_t *buffer, size_t chunk)
{
    wn_range_t extent = wn_buffer_extent(buffer, chunk);

    return (wn_range_t){WN_MAX(extent.start, buffer->block.start),
                        WN_MIN(extent.end, buffer->block.end)};
}

/* A chunk that lies across the edge of our block is kept in part. */
typedef enum { WN_KEEPS_NONE, WN_KEEPS_PART, WN_KEEPS_ALL } wn_keeps_t;

static inline wn_keeps_t wn_buffer_keeps(const wn_buffer_t *buffer, size_t chunk)
{
    if (buffer->recipients.collective == WN_ALLREDUCE) {
        return WN_KEEPS_ALL;
    }

    wn_range_t extent = wn_buffer_extent(buffer, chunk);
    wn_range_t kept = wn_buffer_kept(buffer, chunk);
    if (kept.start >= kept.end) {
        return WN_KEEPS_NONE;
    }
    return kept.start == extent.start && kept.end == extent.end ? WN_KEEPS_ALL : WN_KEEPS_PART;
}

/* Whether any other rank keeps some of @chunk's sum. */
static inline bool wn_buffer_is_for_others(const wn_buffer_t *buffer, size_t chunk)
{
    return buffer->recipients.collective == WN_ALLREDUCE ||
           wn_buffer_keeps(buffer, chunk) != WN_KEEPS_ALL;
}

/* Copies the leftover bytes into the tail. This, and the functions after wn_buffer_lines(), are
 * only for buffers in host memory. */
void wn_buffer_load_tail(wn_buffer_t *buffer);

static inline void wn_buffer_begin(wn_buffer_t *buffer, const wn_call_t *call, size_t roots)
{
    wn_buffer_cut(buffer, call, (wn_cut_t){roots, WN_WIRE_CHUNK_MAX});
    wn_buffer_load_tail(buffer);
}

static inline unsigned wn_buffer_lines(const wn_buffer_t *buffer, size_t chunk)
{
    if (chunk + 1 < buffer->whole_chunks) {
        return buffer->chunk_bytes / WN_LINE_BYTES;
    }
    return chunk < buffer->whole_chunks
               ? (buffer->whole_bytes - chunk * buffer->chunk_bytes) / WN_LINE_BYTES
               : 1;
}

static inline const void *wn_buffer_source(const wn_buffer_t *buffer, size_t chunk)
{
    return chunk < buffer->whole_chunks ? buffer->source + wn_buffer_offset(buffer, chunk)
                                        : buffer->tail;
}

static inline void *wn_buffer_target(wn_buffer_t *buffer, size_t chunk)
{
    return chunk < buffer->whole_chunks ? buffer->target + wn_buffer_offset(buffer, chunk)
                                        : buffer->tail;
}

/* Returns the lines of a chunk's target that may not hold +0, given the @scan of its source. */
const wn_lines_t *wn_buffer_lines_to_clear(const wn_buffer_t *buffer, const wn_scan_t *scan);

/* Copies the tail's sum out to the caller. Call it for each chunk once its target has the sum. */
void wn_buffer_commit(wn_buffer_t *buffer, size_t chunk);

#endif
