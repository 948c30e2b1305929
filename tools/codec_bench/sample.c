#include "tools/codec_bench/sample.h"

#include "base/util.h"

#include <stdlib.h>

wn_status_t wn_sample_init(wn_sample_t *sample, size_t spans)
{
    *sample = (wn_sample_t){
        .spans = spans,
        .values = aligned_alloc(WN_LINE_BYTES, spans * WN_SPAN_BYTES),
        .packed = aligned_alloc(WN_LINE_BYTES, spans * WN_SPAN_BYTES),
        .scans = calloc(spans, sizeof *sample->scans),
        .pieces = calloc(spans, sizeof *sample->pieces),
    };
    return sample->values != NULL && sample->packed != NULL && sample->scans != NULL &&
                   sample->pieces != NULL
               ? WN_OK
               : WN_ERR_NO_MEMORY;
}

void wn_sample_cleanup(wn_sample_t *sample)
{
    free(sample->values);
    free(sample->packed);
    free(sample->scans);
    free(sample->pieces);
}

/* All kernels give the same bytes, so the fastest may pack for them all. */
static void sample_pack(wn_sample_t *sample)
{
    const wn_codec_t *codec = wn_codec_at(0);
    uint8_t *body = sample->packed;

    for (size_t span = 0; span < sample->spans; span++) {
        const void *source = wn_sample_values(sample, span);
        wn_scan_t *scan = &sample->scans[span];
        wn_piece_t *piece = &sample->pieces[span];

        codec->scan(WN_TYPE_FLOAT32, source, WN_SPAN_LINES, scan);
        *piece = codec->measure(scan, WN_SPAN_LINES);
        codec->pack(WN_TYPE_FLOAT32, source, WN_SPAN_LINES, scan, piece, body);
        piece->data = body;
        body += piece->size;
    }
}

/* Zeros are written too: untouched pages would all be the kernel's one zero page, in cache. */
void wn_sample_fill(wn_sample_t *sample, double density, size_t run_length, unsigned short seed)
{
    size_t count = sample->spans * WN_SPAN_BYTES / sizeof(float);
    unsigned short state[3] = {seed, seed, seed};

    for (size_t begin = 0; begin < count; begin += run_length) {
        float value = erand48(state) < density ? (float)seed : 0;

        for (size_t i = begin; i < WN_MIN(begin + run_length, count); i++) {
            sample->values[i] = value;
        }
    }
    sample_pack(sample);
}
