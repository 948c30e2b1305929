/* Judging a span by a few of its lines. In shared memory, moving a line costs less than finding
 * and packing its non-zeros, so a span that is not mostly empty is best sent raw, and unread. */
#ifndef WN_AGG_SAMPLE_H
#define WN_AGG_SAMPLE_H

#include "codec/codec.h"

/* True if a good part of the samples is not zero. Then @scan says that every word is, and @words
 * estimates how many are. */
bool wn_sample_span(const uint8_t *source, unsigned lines, wn_scan_t *scan, uint32_t *words);

/* Makes @scan say that its live lines are full, so that they are packed whole. */
void wn_sample_coarsen(wn_scan_t *scan);

#endif
