/* Estimates what Winnow would do with a sum, from a sample of its buffers. */
#ifndef WN_PMPI_DIAG_ESTIMATE_H
#define WN_PMPI_DIAG_ESTIMATE_H

#include "agg/mem/call.h"
#include "codec/codec.h"

/* The first two are shares of the buffer's bytes. */
typedef struct {
    double live;
    double packed;
    double scan_time; /* to read all of it, in nanoseconds */
} wn_contents_t;

#define WN_CONTENTS_DENSE ((wn_contents_t){1, 1, 0})

/* Reads a few MiB at most of a buffer in host memory. Another @turn reads other parts. */
wn_contents_t wn_estimate_contents(const wn_codec_t *codec, wn_type_t type, const void *buffer,
                                   size_t bytes, uint64_t turn);

/* Returns what a rank sends, as a share of the buffer, given the packed shares of its input and of
 * the sum. It takes the ranks as one group. */
double wn_estimate_traffic(wn_collective_t collective, int ranks, double input, double sum);

/* Returns the share of the real MPI's @time that Winnow would save. @traffic is relative to that of
 * dense data, and @overhead is the time that does not shrink with it. */
double wn_estimate_saving(double time, double traffic, double overhead, bool is_on_one_host);

#endif
