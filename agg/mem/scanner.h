/* The scanner reads a call's input once, ahead of the pipeline, and keeps what it found for the
 * chunks in the chunk ring. On sparse data this is most of the work, so workers may share it. */
#ifndef WN_AGG_MEM_SCANNER_H
#define WN_AGG_MEM_SCANNER_H

#include "agg/mem/buffer.h"
#include "base/workers.h"

#include <stdatomic.h>

typedef struct {
    wn_scan_t scan;
    uint32_t live_words; /* for the report, where the scan is coarse */
    uint32_t dropped_words;
    atomic_uint_least64_t ticket; /* of the chunk that it describes */
} wn_scan_result_t;

typedef struct {
    const wn_codec_t *codec;
    wn_scan_result_t *results; /* a ring */
    size_t capacity;           /* a power of two */

    bool is_coarse; /* time matters more than bytes, as in shared memory: see sample.h */

    const wn_buffer_t *buffer;
    uint64_t first_ticket; /* tickets go on from call to call, so no result needs clearing */
    wn_workers_t *workers; /* NULL unless they are helping */
    size_t seen;           /* chunks whose results the owner has looked at */
    uint64_t live_words;   /* in them */
    uint64_t dropped_words;

    atomic_size_t claimed; /* chunks that some thread has begun */
    atomic_size_t limit;
    atomic_size_t helped; /* chunks scanned by workers */
    atomic_bool is_dense; /* the chunk scanned last was dense */
} wn_scanner_t;

wn_status_t wn_scanner_init(wn_scanner_t *scanner, const wn_codec_t *codec, size_t capacity);
void wn_scanner_cleanup(wn_scanner_t *scanner);

/* @workers may be NULL. They read @buffer until wn_scanner_end(). */
void wn_scanner_begin(wn_scanner_t *scanner, const wn_buffer_t *buffer, wn_workers_t *workers);
void wn_scanner_end(wn_scanner_t *scanner);

/* Frees the results of the chunks below @base, which makes room for later ones. */
void wn_scanner_advance(wn_scanner_t *scanner, size_t base);

/* Scans up to @chunk. Returns false if a worker is still busy with it or with an earlier one. */
bool wn_scanner_reach(wn_scanner_t *scanner, size_t chunk);

/* Returns the scan of a chunk for which wn_scanner_reach() has returned true. */
static inline const wn_scan_t *wn_scanner_scan(const wn_scanner_t *scanner, size_t chunk)
{
    return &scanner->results[chunk & (scanner->capacity - 1)].scan;
}

/* Uses idle time to scan a few more chunks. */
void wn_scanner_run_ahead(wn_scanner_t *scanner);

#endif
