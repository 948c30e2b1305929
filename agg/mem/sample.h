/* Samples a few lines of a chunk, so that a chunk that will be sent raw need not be scanned.
 *
 * Over a network, a chunk is sent raw if the samples have no zero. In shared memory, copying a line
 * costs less than finding and packing its non-zeros, so it is enough that a fifth of the sampled
 * lines are non-zero. That is the coarse mode. */
#ifndef WN_AGG_MEM_SAMPLE_H
#define WN_AGG_MEM_SAMPLE_H

#include "codec/codec.h"

enum { WN_SAMPLE_COARSE_FULL_FROM = 5 };

/* True if the chunk counts as full. Then @scan says that every word is non-zero, and @words
 * estimates how many are. In the coarse mode one sample in @full_from must be non-zero; otherwise
 * that is 0. */
bool wn_sample_chunk(const uint8_t *source, unsigned lines, unsigned full_from, wn_scan_t *scan,
                     uint32_t *words);

/* Makes @scan say that every word of the chunk is non-zero. */
void wn_sample_assume_full(wn_scan_t *scan, unsigned lines);

/* Makes @scan say that its live lines are full, so that they are packed whole. */
void wn_sample_coarsen(wn_scan_t *scan);

/* Whether a buffer has both long stretches that are full and long ones that are empty, as when a
 * rank fills only its own share. */
bool wn_sample_is_lumpy(const uint8_t *source, size_t bytes);

#endif
