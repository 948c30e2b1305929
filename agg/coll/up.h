/* The way up, which is a reduce-scatter. Each chunk of our input goes to its owner in our group,
 * who adds the group's chunks and sends the sum on to the owner in the next group above. The owner
 * in the top group stores the whole sum, and sends it to the route's down fanout.
 *
 * In a direct exchange, every member of the top group is the owner of every chunk. */
#ifndef WN_AGG_COLL_UP_H
#define WN_AGG_COLL_UP_H

#include "agg/coll/pipeline_state.h"

/* Reads and sends a burst of our input. Returns WN_IN_PROGRESS if the next chunk cannot be read
 * yet, or if there is none. */
wn_status_t wn_up_read(wn_pipeline_t *pipeline);

/* Puts a message's chunks in the ring, and takes over the caller's reference to @desc. */
wn_status_t wn_up_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc);

/* Adds, at every tier, the chunks whose operands have all arrived. */
wn_status_t wn_up_add(wn_pipeline_t *pipeline);

#endif
