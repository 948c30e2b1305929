/* The passes over a buffer that are timed. */
#ifndef WN_CODEC_BENCH_PASS_H
#define WN_CODEC_BENCH_PASS_H

#include "agg/mem/scanner.h"
#include "tools/codec_bench/sample.h"

typedef struct {
    const wn_codec_t *codec;
    wn_sample_t input;
    wn_sample_t other;  /* a second rank's input */
    wn_sample_t target; /* of sums and unpacking */
    wn_scanner_t scanner;
    wn_workers_t *workers; /* may be NULL */
} wn_fixture_t;

typedef void wn_pass_t(wn_fixture_t *fixture);

/* Fetches every line of the input and does next to nothing with it, for comparison. */
void wn_pass_read(wn_fixture_t *fixture);

void wn_pass_scan(wn_fixture_t *fixture);
void wn_pass_scan_and_pack(wn_fixture_t *fixture);

/* These start from packed chunks, and write only non-zero lines, as in an in-place call. */
void wn_pass_sum(wn_fixture_t *fixture);
void wn_pass_unpack(wn_fixture_t *fixture);

/* Scans as a rank does, through the scanner and with the fixture's workers. */
void wn_pass_scanner(wn_fixture_t *fixture);

#endif
