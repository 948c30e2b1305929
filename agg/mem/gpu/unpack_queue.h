/* The unpack queue has a GPU unpack packed chunks into the target, or add them to the source on the
 * way. They are gathered in small pinned slices, each copied to the device as it fills, and land
 * there in one large batch. */
#ifndef WN_AGG_MEM_GPU_UNPACK_QUEUE_H
#define WN_AGG_MEM_GPU_UNPACK_QUEUE_H

#include "agg/mem/gpu/batch.h"

enum { WN_UNPACK_QUEUE_SLICES = 4, WN_SLICE_CHUNKS = 4096 };

typedef struct {
    uint8_t data[2 * WN_MIB];
    wn_entry_t entries[WN_SLICE_CHUNKS];
} wn_slice_t;

typedef struct {
    uint8_t data[32 * WN_MIB];
    wn_entry_t entries[WN_BATCH_CHUNKS];
} wn_landing_t;

typedef struct {
    unsigned chunks;
    size_t bytes;
} wn_fill_t;

typedef struct {
    wn_device_t *device;
    wn_slice_t *slices;
    uint64_t marks[WN_UNPACK_QUEUE_SLICES]; /* of the copies that read them */
    wn_landing_t *landing;

    wn_job_buffer_t buffer;
    bool adds_source;
    unsigned slice;     /* the one being filled */
    wn_fill_t gathered; /* in it */
    wn_fill_t landed;
} wn_unpack_queue_t;

/* In a session of the unpack queue's device. */
void wn_unpack_queue_begin(wn_unpack_queue_t *unpack_queue, const wn_buffer_t *buffer);

/* Makes room for a packed chunk. WN_IN_PROGRESS while the device is behind. */
wn_status_t wn_unpack_queue_reserve(wn_unpack_queue_t *unpack_queue);

/* Adds @packed to that room, and gives the place for its data. All packed chunks of a call have the
 * same
 * @adds_source. */
void *wn_unpack_queue_append(wn_unpack_queue_t *unpack_queue, size_t chunk,
                             const wn_packed_t *packed, bool adds_source);

/* Queues the work on what has been appended. It is done by the end of the session. */
void wn_unpack_queue_submit(wn_unpack_queue_t *unpack_queue);

#endif
