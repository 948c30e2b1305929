#include "tools/codec_bench/pass.h"

#include "base/util.h"

#include <sched.h>

enum { PREFETCH_BYTES = 4096 };

static volatile uint64_t sink; /* keeps the compiler from dropping the read */

/* One load a line brings all of it from memory, so this is as fast on any instruction set. */
void wn_pass_read(wn_rig_t *rig)
{
    const uint64_t *word = (const uint64_t *)wn_sample_values(&rig->input, 0);
    const uint64_t *end = (const uint64_t *)wn_sample_values(&rig->input, rig->input.spans);
    uint64_t bits = 0;

    for (; word < end; word += WN_LINE_BYTES / sizeof *word) {
        __builtin_prefetch(word + PREFETCH_BYTES / sizeof *word);
        bits |= *word;
    }
    sink = bits;
}

void wn_pass_scan(wn_rig_t *rig)
{
    wn_scan_t scan;

    for (size_t span = 0; span < rig->input.spans; span++) {
        rig->codec->scan(WN_TYPE_FLOAT32, wn_sample_values(&rig->input, span), WN_SPAN_LINES,
                         &scan);
    }
}

/* Every piece goes to the same memory, as send buffers are used again and again. */
void wn_pass_scan_and_pack(wn_rig_t *rig)
{
    wn_scan_t scan;

    for (size_t span = 0; span < rig->input.spans; span++) {
        const void *source = wn_sample_values(&rig->input, span);

        rig->codec->scan(WN_TYPE_FLOAT32, source, WN_SPAN_LINES, &scan);
        wn_piece_t piece = rig->codec->measure(&scan, WN_SPAN_LINES);
        rig->codec->pack(WN_TYPE_FLOAT32, source, WN_SPAN_LINES, &scan, &piece, rig->target.packed);
    }
}

void wn_pass_sum(wn_rig_t *rig)
{
    wn_scan_t scan;

    for (size_t span = 0; span < rig->input.spans; span++) {
        wn_piece_t pieces[] = {rig->input.pieces[span], rig->other.pieces[span]};

        rig->codec->sum(WN_TYPE_FLOAT32, pieces, WN_COUNT_OF(pieces), WN_SPAN_LINES,
                        wn_sample_values(&rig->target, span), &rig->input.scans[span].dirty, &scan);
    }
}

void wn_pass_unpack(wn_rig_t *rig)
{
    for (size_t span = 0; span < rig->input.spans; span++) {
        rig->codec->unpack(&rig->input.pieces[span], WN_SPAN_LINES,
                           wn_sample_values(&rig->target, span), &rig->input.scans[span].dirty);
    }
}

void wn_pass_scanner(wn_rig_t *rig)
{
    wn_call_t call = {
        .type = WN_TYPE_FLOAT32,
        .count = rig->input.spans * WN_SPAN_BYTES / sizeof(float),
        .source = rig->input.values,
        .target = rig->input.values,
    };
    wn_buffer_t buffer;

    wn_buffer_begin(&buffer, &call, 1);
    wn_scanner_begin(&rig->scanner, &buffer, rig->workers);
    for (size_t span = 0; span < buffer.spans; span++) {
        while (!wn_scanner_reach(&rig->scanner, span)) {
            sched_yield();
        }
        wn_scanner_advance(&rig->scanner, span + 1);
    }
    wn_scanner_end(&rig->scanner);
}
