#include "tools/codec_bench/sample.h"

#include "base/util.h"

#include <stdlib.h>

wn_status_t wn_sample_init(wn_sample_t *sample, size_t chunks)
{
    *sample = (wn_sample_t){
        .chunks = chunks,
        .values = aligned_alloc(WN_LINE_BYTES, chunks * WN_CHUNK_BYTES),
        .measured = aligned_alloc(WN_LINE_BYTES, chunks * WN_CHUNK_BYTES),
        .scans = calloc(chunks, sizeof *sample->scans),
        .operands = calloc(chunks, sizeof *sample->operands),
    };
    return sample->values != NULL && sample->measured != NULL && sample->scans != NULL &&
                   sample->operands != NULL
               ? WN_OK
               : WN_ERR_NO_MEMORY;
}

void wn_sample_cleanup(wn_sample_t *sample)
{
    free(sample->values);
    free(sample->measured);
    free(sample->scans);
    free(sample->operands);
}

/* All kernels give the same bytes, so the fastest may pack for them all. */
static void sample_pack(wn_sample_t *sample)
{
    const wn_codec_t *codec = wn_codec_at(0);
    uint8_t *body = sample->measured;

    for (size_t chunk = 0; chunk < sample->chunks; chunk++) {
        const void *source = wn_sample_values(sample, chunk);
        wn_scan_t *scan = &sample->scans[chunk];
        wn_packed_t *packed = &sample->operands[chunk];

        codec->scan(WN_TYPE_FLOAT32, source, WN_CHUNK_LINES, scan);
        *packed = codec->measure(scan, WN_CHUNK_LINES);
        codec->pack(WN_TYPE_FLOAT32, source, WN_CHUNK_LINES, scan, packed, body);
        packed->data = body;
        body += packed->size;
    }
}

/* Zeros are written too. Untouched pages would all map to the kernel's shared zero page, which
 * stays in the cache and would make reads too fast. */
void wn_sample_fill(wn_sample_t *sample, double density, size_t run_length, unsigned short seed)
{
    size_t count = sample->chunks * WN_CHUNK_BYTES / sizeof(float);
    unsigned short state[3] = {seed, seed, seed};

    for (size_t begin = 0; begin < count; begin += run_length) {
        float value = erand48(state) < density ? (float)seed : 0;

        for (size_t i = begin; i < WN_MIN(begin + run_length, count); i++) {
            sample->values[i] = value;
        }
    }
    sample_pack(sample);
}
