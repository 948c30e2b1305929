#include "tools/codec_bench/pass.h"

#include "base/util.h"

#include <sched.h>

enum { PREFETCH_BYTES = 4096 };

static volatile uint64_t sink; /* keeps the compiler from dropping the read */

/* One load brings a whole cache line from memory, so this runs at memory speed on any instruction
 * set. */
void wn_pass_read(wn_fixture_t *fixture)
{
    const uint64_t *word = (const uint64_t *)wn_sample_values(&fixture->input, 0);
    const uint64_t *end =
        (const uint64_t *)wn_sample_values(&fixture->input, fixture->input.chunks);
    uint64_t bits = 0;

    for (; word < end; word += WN_LINE_BYTES / sizeof *word) {
        __builtin_prefetch(word + PREFETCH_BYTES / sizeof *word);
        bits |= *word;
    }
    sink = bits;
}

void wn_pass_scan(wn_fixture_t *fixture)
{
    wn_scan_t scan;

    for (size_t chunk = 0; chunk < fixture->input.chunks; chunk++) {
        fixture->codec->scan(WN_TYPE_FLOAT32, wn_sample_values(&fixture->input, chunk),
                             WN_CHUNK_LINES, &scan);
    }
}

/* Every chunk is packed into the same memory, because a real job also reuses its send buffers. */
void wn_pass_scan_and_pack(wn_fixture_t *fixture)
{
    wn_scan_t scan;

    for (size_t chunk = 0; chunk < fixture->input.chunks; chunk++) {
        const void *source = wn_sample_values(&fixture->input, chunk);

        fixture->codec->scan(WN_TYPE_FLOAT32, source, WN_CHUNK_LINES, &scan);
        wn_packed_t packed = fixture->codec->measure(&scan, WN_CHUNK_LINES);
        fixture->codec->pack(WN_TYPE_FLOAT32, source, WN_CHUNK_LINES, &scan, &packed,
                             fixture->target.measured);
    }
}

void wn_pass_sum(wn_fixture_t *fixture)
{
    wn_scan_t scan;

    for (size_t chunk = 0; chunk < fixture->input.chunks; chunk++) {
        wn_packed_t operands[] = {fixture->input.operands[chunk], fixture->other.operands[chunk]};

        fixture->codec->sum(WN_TYPE_FLOAT32, operands, WN_COUNT_OF(operands), WN_CHUNK_LINES,
                            wn_sample_values(&fixture->target, chunk),
                            &fixture->input.scans[chunk].dirty, &scan);
    }
}

void wn_pass_unpack(wn_fixture_t *fixture)
{
    for (size_t chunk = 0; chunk < fixture->input.chunks; chunk++) {
        fixture->codec->unpack(&fixture->input.operands[chunk], WN_CHUNK_LINES,
                               wn_sample_values(&fixture->target, chunk),
                               &fixture->input.scans[chunk].dirty);
    }
}

void wn_pass_scanner(wn_fixture_t *fixture)
{
    wn_call_t call = {
        .type = WN_TYPE_FLOAT32,
        .count = fixture->input.chunks * WN_CHUNK_BYTES / sizeof(float),
        .source = fixture->input.values,
        .target = fixture->input.values,
    };
    wn_buffer_t buffer;

    wn_buffer_begin(&buffer, &call, 1);
    wn_scanner_begin(&fixture->scanner, &buffer, fixture->workers);
    for (size_t chunk = 0; chunk < buffer.chunks; chunk++) {
        while (!wn_scanner_reach(&fixture->scanner, chunk)) {
            sched_yield();
        }
        wn_scanner_advance(&fixture->scanner, chunk + 1);
    }
    wn_scanner_end(&fixture->scanner);
}
