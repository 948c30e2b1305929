/* Samples a few lines of a chunk, so that a chunk that will be sent raw need not be scanned.
 *
 * Over a network, a chunk is sent raw if the samples have no zero. In shared memory, copying a line
 * costs less than finding and packing its non-zeros, so it is enough that half the sampled lines
 * are non-zero. That is the coarse mode. */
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
