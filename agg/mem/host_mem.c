#include "agg/mem/host_mem.h"

#include "agg/mem/sample.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    BURST = 8,
    DENSE_BURST = 2, /* a packet, so that it is still in the cache when it is added */
};

static wn_host_mem_t *host_mem(wn_mem_t *mem)
{
    return (wn_host_mem_t *)mem;
}

static void host_begin(wn_mem_t *mem, wn_buffer_t *buffer, const wn_call_t *call)
{
    wn_host_mem_t *self = host_mem(mem);

    mem->burst = BURST;
    self->buffer = buffer;
    wn_buffer_load_tail(buffer);
    wn_scanner_begin(&self->scanner, buffer, call->workers);
}

static void host_end(wn_mem_t *mem)
{
    wn_scanner_t *scanner = &host_mem(mem)->scanner;

    wn_scanner_end(scanner);
    mem->input_stats =
        (wn_input_stats_t){scanner->live_words, scanner->dropped_words, scanner->helped};
}

static wn_status_t host_read(wn_mem_t *mem, size_t chunk, wn_packed_t *packed)
{
    wn_host_mem_t *self = host_mem(mem);

    if (!wn_scanner_reach(&self->scanner, chunk)) {
        return WN_IN_PROGRESS;
    }
    *packed = wn_packed_view(self->scanner.codec, wn_buffer_source(self->buffer, chunk),
                             wn_scanner_scan(&self->scanner, chunk),
                             wn_buffer_lines(self->buffer, chunk));
    return WN_OK;
}

static wn_status_t host_reserve(WN_UNUSED wn_mem_t *mem)
{
    return WN_OK;
}

/* Where the sum of a chunk is to be written. */
typedef struct {
    wn_keeps_t keeps;
    void *values;
    const wn_lines_t *lines_to_clear;
} place_t;

static place_t place_find(const wn_host_mem_t *self, size_t chunk)
{
    wn_keeps_t keeps = wn_buffer_keeps(self->buffer, chunk);

    if (keeps != WN_KEEPS_ALL) {
        return (place_t){keeps, self->scratch,
                         keeps == WN_KEEPS_PART ? &wn_lines_all : &wn_lines_none};
    }
    return (place_t){
        keeps, wn_buffer_target(self->buffer, chunk),
        wn_buffer_lines_to_clear(self->buffer, wn_scanner_scan(&self->scanner, chunk))};
}

static void place_commit(const wn_host_mem_t *self, size_t chunk, const place_t *place)
{
    if (place->keeps == WN_KEEPS_ALL) {
        wn_buffer_commit(self->buffer, chunk);
    } else if (place->keeps == WN_KEEPS_PART) {
        wn_mem_store_part(NULL, self->buffer, chunk, place->values);
    }
}

static void host_store(wn_mem_t *mem, size_t chunk, const wn_packed_t *sum)
{
    wn_host_mem_t *self = host_mem(mem);
    place_t place = place_find(self, chunk);

    if (place.keeps != WN_KEEPS_NONE) {
        self->scanner.codec->unpack(sum, wn_buffer_lines(self->buffer, chunk), place.values,
                                    place.lines_to_clear);
        place_commit(self, chunk, &place);
    }
}

/* Lists the operands as plain arrays, if every line of each is there. */
static bool are_full(const wn_packed_t *operands, unsigned count, unsigned lines,
                     const void **arrays)
{
    for (unsigned i = 0; i < count; i++) {
        if (operands[i].packing == WN_PACKING_VIEW
                ? operands[i].scan->words != lines * WN_LINE_WORDS
                : operands[i].packing != WN_PACKING_RAW) {
            return false;
        }
        arrays[i] = operands[i].data;
    }
    return true;
}

/* A sum of full chunks counts as full, and is not searched for zeros. */
static const void *host_add(wn_mem_t *mem, size_t chunk, const wn_packed_t *operands,
                            unsigned count, wn_scan_t *scan)
{
    wn_host_mem_t *self = host_mem(mem);
    const wn_codec_t *codec = self->scanner.codec;
    place_t place = place_find(self, chunk);
    unsigned lines = wn_buffer_lines(self->buffer, chunk);
    const void *arrays[WN_SUM_MAX_TERMS];

    if (are_full(operands, count, lines, arrays)) {
        codec->sum_dense(
            self->buffer->type, arrays, count, (size_t)lines * WN_LINE_BYTES, place.values,
            place.keeps != WN_KEEPS_ALL || self->buffer->source == self->buffer->target);
        wn_sample_assume_full(scan, lines);
    } else {
        codec->sum(self->buffer->type, operands, count, lines, place.values, place.lines_to_clear,
                   scan);
    }
    place_commit(self, chunk, &place);
    return place.values;
}

static wn_status_t host_progress(wn_mem_t *mem, size_t base, bool is_idle)
{
    wn_scanner_t *scanner = &host_mem(mem)->scanner;

    if (is_idle) {
        wn_scanner_run_ahead(scanner);
    } else {
        wn_scanner_advance(scanner, base);
    }
    mem->burst = scanner->is_dense ? DENSE_BURST : BURST;
    return WN_OK;
}

wn_status_t wn_host_mem_init(wn_host_mem_t *mem, const wn_codec_t *codec, size_t chunks_ahead,
                             bool is_coarse)
{
    static const wn_mem_ops_t ops = {
        .begin = host_begin,
        .end = host_end,
        .read = host_read,
        .reserve = host_reserve,
        .store = host_store,
        .add = host_add,
        .progress = host_progress,
    };

    *mem =
        (wn_host_mem_t){.super.ops = &ops, .scratch = aligned_alloc(WN_LINE_BYTES, WN_CHUNK_BYTES)};

    wn_status_t status = wn_scanner_init(&mem->scanner, codec, chunks_ahead);
    mem->scanner.is_coarse = is_coarse;
    return mem->scratch != NULL ? status : WN_ERR_NO_MEMORY;
}

void wn_host_mem_cleanup(wn_host_mem_t *mem)
{
    wn_scanner_cleanup(&mem->scanner);
    free(mem->scratch);
    mem->scratch = NULL;
}
