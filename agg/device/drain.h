/* The drain gathers pieces in pinned memory, and has a GPU unpack them into the target, or add them
 * to the source on the way. */
#ifndef WN_AGG_DEVICE_DRAIN_H
#define WN_AGG_DEVICE_DRAIN_H

#include "agg/device/batch.h"

typedef struct {
    wn_batch_t batch;
    uint64_t mark; /* of the work that reads it */
} wn_drain_slot_t;

typedef struct {
    wn_device_t *device;
    wn_drain_slot_t slots[WN_BATCH_SLOTS];
    uint8_t *landing; /* on the device, for one batch's data after another's */

    wn_job_buffer_t buffer;
    size_t submitted; /* batches, which take the slots in turn */

    /* Of the batch being filled. */
    unsigned count;
    size_t bytes;
    bool adds_source;
} wn_drain_t;

/* In a session of the drain's device. */
void wn_drain_begin(wn_drain_t *drain, const wn_buffer_t *buffer);

/* Makes room for a piece. WN_IN_PROGRESS while the device is behind. */
wn_status_t wn_drain_reserve(wn_drain_t *drain);

/* Adds @piece to that room, and gives the place for its data. All pieces of a call have the same
 * @adds_source. */
void *wn_drain_append(wn_drain_t *drain, size_t span, const wn_piece_t *piece, bool adds_source);

/* Queues the work on what has been appended. It is done by the end of the session. */
void wn_drain_submit(wn_drain_t *drain);

#endif
