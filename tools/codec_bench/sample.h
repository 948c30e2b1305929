/* A buffer of sparse floats, with its chunks scanned and packed ahead of the timing. */
#ifndef WN_CODEC_BENCH_SAMPLE_H
#define WN_CODEC_BENCH_SAMPLE_H

#include "base/status.h"
#include "codec/codec.h"

typedef struct {
    size_t chunks;
    float *values;
    uint8_t *measured; /* the packed chunks' data, end to end as in a message */
    wn_scan_t *scans;
    wn_packed_t *operands;
} wn_sample_t;

/* Call wn_sample_cleanup() whatever the result. */
wn_status_t wn_sample_init(wn_sample_t *sample, size_t chunks);
void wn_sample_cleanup(wn_sample_t *sample);

/* Makes each run of @run_length floats non-zero with the chance @density. */
void wn_sample_fill(wn_sample_t *sample, double density, size_t run_length, unsigned short seed);

static inline uint8_t *wn_sample_values(const wn_sample_t *sample, size_t chunk)
{
    return (uint8_t *)sample->values + chunk * WN_CHUNK_BYTES;
}

#endif
