/* The unpack queue has a GPU unpack sums into the target, or add packed chunks to the source on the
 * way. The host gathers them in small pinned slices, and copies each to the device when it is full.
 * There they form one large batch, which a single launch unpacks. */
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
} wn_device_batch_t;

typedef struct {
    unsigned chunks;
    size_t bytes;
} wn_fill_t;

typedef struct {
    wn_device_t *device;
    wn_slice_t *slices;
    uint64_t marks[WN_UNPACK_QUEUE_SLICES]; /* of the copies that read them */
    wn_device_batch_t *batch;

    wn_job_buffer_t buffer;
    bool adds_source;
    unsigned slice;     /* the one being filled */
    wn_fill_t gathered; /* in it */
    wn_fill_t copied;
} wn_unpack_queue_t;

/* The GPU's context must be held. */
void wn_unpack_queue_begin(wn_unpack_queue_t *queue, const wn_buffer_t *buffer);

/* Makes room for a packed chunk. WN_IN_PROGRESS while the device is behind. */
wn_status_t wn_unpack_queue_reserve(wn_unpack_queue_t *queue);

/* Appends a chunk in that room, and returns the place for its data. @adds_source must be the same
 * for all chunks of a sum. */
void *wn_unpack_queue_append(wn_unpack_queue_t *queue, size_t chunk, const wn_packed_t *packed,
                             bool adds_source);

/* Queues the work on all that has been appended. It is done when the GPU's context is released. */
void wn_unpack_queue_submit(wn_unpack_queue_t *queue);

#endif
