/* A long local sum: a reduce-scatter and an allgather, pipelined in chunks that stay in the cache.
 *
 *   source --pack--> input ring --add, by the chunk's owner--> its sum ring --store--> target
 *
 * The ranks own the chunks in turn. An owner reads every rank's packed chunk where it lies, and
 * adds them in the plan's nested groups. For n bytes on p ranks, a rank writes n bytes of shared
 * memory and reads 2n(p - 1)/p, less their zeros. Two ranks exchange directly instead: both own
 * every chunk, which moves no more bytes and saves a hop. In a reduce or a reduce-scatter, a rank
 * stores only the chunks that it keeps, and one of a pair adds only those.
 *
 * A rank publishes only how many chunks it has packed and added. That also shows which places in
 * the rings are free, because no rank packs more than a window beyond what it has stored. */
#ifndef WN_AGG_LOCAL_BULK_H
#define WN_AGG_LOCAL_BULK_H

#include "agg/local/state.h"

/* Call it after an exchange that has found no flag. */
void wn_local_bulk_begin(wn_local_sum_t *sum);

/* Does a bounded amount of work. Returns WN_OK once the target is complete. */
wn_status_t wn_local_bulk_progress(wn_local_sum_t *sum);

/* Call it whether or not the sum is complete. */
void wn_local_bulk_end(wn_local_sum_t *sum);

#endif
