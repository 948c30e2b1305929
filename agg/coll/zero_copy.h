/* Sends dense input from where it lies, several chunks to a message. It is for a direct exchange
 * between two hosts on a network that bypasses the kernel, where copying takes most of the time.
 * Only there do consecutive chunks go to the same peer. */
#ifndef WN_AGG_COLL_ZERO_COPY_H
#define WN_AGG_COLL_ZERO_COPY_H

#include "agg/coll/pipeline_state.h"

/* Sends a run of chunks from the next that is to be read, if it starts one. Returns WN_OK with
 * @is_sent false if it does not. */
wn_status_t wn_zero_copy_send(wn_pipeline_t *pipeline, bool *is_sent);

/* Whether the network has done with our input to @chunk, so that it may be overwritten. */
bool wn_zero_copy_is_done(wn_pipeline_t *pipeline, size_t chunk);

/* After an error, the network may go on reading the runs that it has been given. */
void wn_zero_copy_end(wn_pipeline_t *pipeline);

#endif
