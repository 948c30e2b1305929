#include "agg/mem/buffer.h"

#include "base/util.h"

#include <string.h>

/* Returns the longest chunk size at which every root owns about the same number of chunks. */
static size_t choose_chunk_bytes(size_t bytes, wn_cut_t cut)
{
    size_t turns = WN_MAX(wn_div_up(bytes, cut.roots * cut.chunk_max), 1);

    return WN_MAX(wn_round_up(wn_div_up(bytes, cut.roots * turns), WN_LINE_BYTES),
                  WN_WIRE_CHUNK_MIN);
}

static bool are_coprime(size_t a, size_t b)
{
    while (b != 0) {
        size_t rest = a % b;

        a = b;
        b = rest;
    }
    return a == 1;
}

/* A step of 0.618 of the whole, the golden ratio, spreads every run of stripes evenly, however the
 * ranks' shares are cut. The last whole chunk may be shorter, and so stays in its place. */
static void buffer_interleave(wn_buffer_t *buffer, size_t stripe)
{
    buffer->stripe = stripe;
    buffer->stripes =
        stripe > 0 && buffer->whole_chunks > 0 ? (buffer->whole_chunks - 1) / stripe : 0;
    buffer->step = buffer->stripes * 618034 / 1000000;
    while (buffer->stripes > 0 && !are_coprime(buffer->step, buffer->stripes)) {
        buffer->step++;
    }
}

void wn_buffer_cut(wn_buffer_t *buffer, const wn_call_t *call, wn_cut_t cut)
{
    size_t bytes = wn_call_bytes(call);

    buffer->type = call->type;
    buffer->source = call->source;
    buffer->target = call->target;
    buffer->recipients = call->recipients;
    buffer->block = wn_call_block(call);
    buffer->hint = call->hint;
    buffer->drop_limit = call->drop_limit;
    buffer->tail_bytes = bytes % WN_LINE_BYTES;
    buffer->whole_bytes = bytes - buffer->tail_bytes;
    buffer->chunk_bytes = choose_chunk_bytes(buffer->whole_bytes, cut);
    buffer->whole_chunks = wn_div_up(buffer->whole_bytes, buffer->chunk_bytes);
    buffer->chunks = buffer->whole_chunks + (buffer->tail_bytes > 0);
    buffer_interleave(buffer, call->stripe);
}

void wn_buffer_load_tail(wn_buffer_t *buffer)
{
    if (buffer->tail_bytes > 0) {
        memset(buffer->tail, 0, sizeof buffer->tail);
        memcpy(buffer->tail, buffer->source + buffer->whole_bytes, buffer->tail_bytes);
    }
}

const wn_lines_t *wn_buffer_lines_to_clear(const wn_buffer_t *buffer, const wn_scan_t *scan)
{
    return buffer->target == buffer->source ? &scan->dirty : &wn_lines_all;
}

void wn_buffer_commit(wn_buffer_t *buffer, size_t chunk)
{
    if (chunk < buffer->whole_chunks) {
        return;
    }

    uint8_t *target = buffer->target + buffer->whole_bytes;
    if (buffer->target != buffer->source || memcmp(target, buffer->tail, buffer->tail_bytes) != 0) {
        memcpy(target, buffer->tail, buffer->tail_bytes);
    }
}
