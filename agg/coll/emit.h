/* Puts the pipeline's chunks in the packets of a fanout.
 *
 * In a reduce or a reduce-scatter, a neighbour that leads to no recipient of a chunk gets an empty
 * record in its place. Those 8 bytes are its credit for the chunk's slot in the ring. So every
 * collective has the same flow control, and no rank runs ahead of a slow root. */
#ifndef WN_AGG_COLL_EMIT_H
#define WN_AGG_COLL_EMIT_H

#include "agg/coll/pipeline_state.h"

/* Whether a recipient of @chunk is under the member at @position of our group at @tier. */
bool wn_emit_is_wanted(const wn_pipeline_t *pipeline, size_t chunk, int tier, unsigned position);

/* Makes room for @size bytes of @chunk for @fanout, which may be WN_NOWHERE. */
wn_status_t wn_emit_reserve(wn_pipeline_t *pipeline, uint16_t fanout, size_t chunk, size_t size);

/* Puts @packed in the room that was reserved, and packs it on the way if it is a view. */
void wn_emit(wn_pipeline_t *pipeline, uint16_t fanout, size_t chunk, const wn_packed_t *packed);

#endif
