#include "pmpi/diag/estimate.h"

#include "agg/mem/buffer.h"
#include "agg/proto/wire.h"

#define SAMPLE_BYTES (4 * WN_MIB)

/* Winnow's time for a dense sum on one host, over the real MPI's. It is a cautious value from
 * docs/performance.md. Across hosts both are bound by the link. */
#define DENSE_ON_ONE_HOST 0.6

wn_contents_t wn_estimate_contents(const wn_codec_t *codec, wn_type_t type, const void *buffer,
                                   size_t bytes, uint64_t turn)
{
    wn_call_t call = {.type = type, .count = bytes / wn_type_size(type), .source = buffer};
    size_t stride = wn_div_up(bytes, SAMPLE_BYTES) | 1;
    uint64_t started = wn_now();
    size_t live = 0, packed = 0, seen = 0;
    wn_buffer_t chunks;
    wn_scan_t scan;

    wn_buffer_begin(&chunks, &call, 1);
    for (size_t chunk = turn % stride; chunk < chunks.chunks; chunk += stride) {
        unsigned lines = wn_buffer_lines(&chunks, chunk);
        wn_range_t extent = wn_buffer_extent(&chunks, chunk);

        codec->scan(type, wn_buffer_source(&chunks, chunk), lines, &scan);
        live += scan.words * sizeof(uint32_t);
        packed += sizeof(wn_record_t) + codec->measure(&scan, lines).size;
        seen += extent.end - extent.start;
    }
    if (seen == 0) {
        return WN_CONTENTS_DENSE;
    }
    return (wn_contents_t){WN_MIN((double)live / (double)seen, 1),
                           WN_MIN((double)packed / (double)seen, 1),
                           (double)(wn_now() - started) * (double)bytes / (double)seen};
}

double wn_estimate_traffic(wn_collective_t collective, int ranks, double input, double sum)
{
    double direct = input * (ranks - 1);

    return collective == WN_REDUCE_SCATTER ? direct / ranks
                                           : WN_MIN((input + sum) * (ranks - 1) / ranks, direct);
}

double wn_estimate_saving(double time, double traffic, double overhead, bool is_on_one_host)
{
    double dense = is_on_one_host ? DENSE_ON_ONE_HOST : 1;

    return time > 0 ? 1 - WN_MIN(dense, overhead / time + dense * traffic) : 0;
}
