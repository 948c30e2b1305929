/* Judging a chunk by a few of its lines, so that one that will be sent raw need not be scanned.
 *
 * Over a network that is a chunk in which no zero is seen. Shared memory is coarser: there, moving
 * a line costs less than result and packing its non-zeros, so half the lines are enough. */
#ifndef WN_AGG_MEM_SAMPLE_H
#define WN_AGG_MEM_SAMPLE_H

#include "codec/codec.h"

/* True if the chunk counts as full. Then @scan says that every word is non-zero, and @words
 * estimates how many are. */
bool wn_sample_chunk(const uint8_t *source, unsigned lines, bool is_coarse, wn_scan_t *scan,
                     uint32_t *words);

/* Makes @scan say that its live lines are full, so that they are packed whole. */
void wn_sample_coarsen(wn_scan_t *scan);

#endif
