/* The way down, which is an allgather. Each whole sum retraces its chunk's way up: a rank stores it
 * in its target, and passes it on to the ranks whose chunks it has added. */
#ifndef WN_AGG_COLL_DOWN_H
#define WN_AGG_COLL_DOWN_H

#include "agg/coll/pipeline_state.h"

/* Queues a message of sums, and takes over the caller's reference to @desc. */
void wn_down_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc);

/* Stores and passes on the sums that have arrived, as far as credits allow. */
wn_status_t wn_down_store(wn_pipeline_t *pipeline);

#endif
