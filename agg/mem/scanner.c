#include "agg/mem/scanner.h"

#include "agg/mem/hint.h"
#include "agg/mem/sample.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    BATCH = 8,            /* chunks that a thread takes at once, so that its prefetches pay */
    CHUNKS_TO_SHARE = 32, /* a smaller buffer is scanned before a worker has woken */
    DENSE_FROM = 4,       /* a chunk is dense when one word in this many is not zero */
};

wn_status_t wn_scanner_init(wn_scanner_t *scanner, const wn_codec_t *codec, size_t capacity)
{
    *scanner = (wn_scanner_t){.codec = codec, .capacity = capacity};
    scanner->results = calloc(capacity, sizeof *scanner->results);
    return scanner->results != NULL ? WN_OK : WN_ERR_NO_MEMORY;
}

void wn_scanner_cleanup(wn_scanner_t *scanner)
{
    free(scanner->results);
    scanner->results = NULL;
}

static wn_scan_result_t *scanner_result(const wn_scanner_t *scanner, size_t chunk)
{
    return &scanner->results[chunk & (scanner->capacity - 1)];
}

static void scanner_find(const wn_scanner_t *scanner, size_t chunk, wn_scan_result_t *result)
{
    const wn_buffer_t *buffer = scanner->buffer;
    const uint8_t *source = wn_buffer_source(buffer, chunk);
    unsigned lines = wn_buffer_lines(buffer, chunk);

    /* Nothing says that the first chunk is dense, so its samples must be clearer. */
    unsigned full_from = !scanner->is_coarse ? 0 : chunk == 0 ? 2 : WN_SAMPLE_COARSE_FULL_FROM;

    result->dropped_words = 0;
    if (buffer->hint.bitmap != NULL && chunk < buffer->whole_chunks) {
        wn_hint_scan(scanner->codec, buffer, chunk, &result->scan);
    } else if (buffer->drop_limit == 0 && (chunk == 0 || scanner->is_dense) &&
               wn_sample_chunk(source, lines, full_from, &result->scan, &result->live_words)) {
        return;
    } else {
        scanner->codec->scan(buffer->type, source, lines, &result->scan);
    }
    if (buffer->drop_limit != 0) {
        result->dropped_words =
            scanner->codec->drop(buffer->type, source, buffer->drop_limit, &result->scan);
    }
    result->live_words = result->scan.words;
    if (scanner->is_coarse &&
        !(result->scan.is_scattered && result->live_words < lines / WN_SAMPLE_COARSE_FULL_FROM)) {
        wn_sample_coarsen(&result->scan);
    }
}

static void scanner_scan_one(wn_scanner_t *scanner, size_t chunk)
{
    wn_scan_result_t *result = scanner_result(scanner, chunk);
    unsigned lines = wn_buffer_lines(scanner->buffer, chunk);

    scanner_find(scanner, chunk, result);

    unsigned dense_from = scanner->is_coarse ? WN_SAMPLE_COARSE_FULL_FROM : DENSE_FROM;
    bool is_dense = result->scan.words * dense_from > lines * WN_LINE_WORDS;
    if (is_dense != atomic_load_explicit(&scanner->is_dense, memory_order_relaxed)) {
        atomic_store_explicit(&scanner->is_dense, is_dense, memory_order_relaxed);
    }
    atomic_store_explicit(&result->ticket, scanner->first_ticket + chunk, memory_order_release);
}

/* Scans up to @most of the next chunks, and returns how many it took. */
static size_t scanner_take(wn_scanner_t *scanner, size_t most)
{
    size_t first = atomic_load_explicit(&scanner->claimed, memory_order_relaxed);
    size_t end;

    do {
        size_t limit = atomic_load_explicit(&scanner->limit, memory_order_acquire);

        end = WN_MIN(first + most, limit);
        if (end <= first) {
            return 0;
        }
    } while (!atomic_compare_exchange_weak(&scanner->claimed, &first, end));
    for (size_t chunk = first; chunk < end; chunk++) {
        scanner_scan_one(scanner, chunk);
    }
    return end - first;
}

/* Dense input is not scanned ahead: it would be out of the cache by the time it is packed. */
static size_t scanner_take_ahead(wn_scanner_t *scanner)
{
    return atomic_load_explicit(&scanner->is_dense, memory_order_relaxed)
               ? 0
               : scanner_take(scanner, BATCH);
}

static wn_job_state_t scanner_help(void *job)
{
    wn_scanner_t *scanner = job;
    size_t taken = scanner_take_ahead(scanner);

    if (taken > 0) {
        atomic_fetch_add_explicit(&scanner->helped, taken, memory_order_relaxed);
        return WN_JOB_WORKED;
    }
    return scanner->claimed == scanner->buffer->chunks ? WN_JOB_DONE : WN_JOB_BLOCKED;
}

void wn_scanner_begin(wn_scanner_t *scanner, const wn_buffer_t *buffer, wn_workers_t *workers)
{
    scanner->first_ticket += atomic_load_explicit(&scanner->claimed, memory_order_relaxed) + 1;
    scanner->buffer = buffer;
    scanner->seen = 0;
    scanner->live_words = 0;
    scanner->dropped_words = 0;
    atomic_init(&scanner->claimed, 0);
    atomic_init(&scanner->helped, 0);
    atomic_init(&scanner->is_dense, false);
    wn_scanner_advance(scanner, 0);
    if (workers != NULL && buffer->chunks >= CHUNKS_TO_SHARE &&
        wn_workers_assign(workers, scanner_help, scanner)) {
        scanner->workers = workers;
    }
}

void wn_scanner_end(wn_scanner_t *scanner)
{
    if (scanner->workers != NULL) {
        wn_workers_recall(scanner->workers);
        scanner->workers = NULL;
    }
}

void wn_scanner_advance(wn_scanner_t *scanner, size_t base)
{
    atomic_store_explicit(&scanner->limit,
                          WN_MIN(base + scanner->capacity, scanner->buffer->chunks),
                          memory_order_release);
}

bool wn_scanner_reach(wn_scanner_t *scanner, size_t chunk)
{
    while (scanner->seen <= chunk) {
        const wn_scan_result_t *result = scanner_result(scanner, scanner->seen);

        if (atomic_load_explicit(&result->ticket, memory_order_acquire) ==
            scanner->first_ticket + scanner->seen) {
            scanner->live_words += result->live_words;
            scanner->dropped_words += result->dropped_words;
            scanner->seen++;
        } else if ((scanner->workers == NULL || scanner_take_ahead(scanner) == 0) &&
                   scanner_take(scanner, 1) == 0) {
            return false;
        }
    }
    return true;
}

void wn_scanner_run_ahead(wn_scanner_t *scanner)
{
    scanner_take_ahead(scanner);
}
