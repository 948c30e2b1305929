/* The drain has a GPU unpack pieces into the target, or add them to the source on the way. They are
 * gathered in small pinned slices, each copied to the device as it fills, and land there in one
 * large batch. */
#ifndef WN_AGG_DEVICE_DRAIN_H
#define WN_AGG_DEVICE_DRAIN_H

#include "agg/device/batch.h"

enum { WN_DRAIN_SLICES = 4, WN_SLICE_SPANS = 4096 };

typedef struct {
    uint8_t data[2 * WN_MIB];
    wn_entry_t entries[WN_SLICE_SPANS];
} wn_slice_t;

typedef struct {
    uint8_t data[32 * WN_MIB];
    wn_entry_t entries[WN_BATCH_SPANS];
} wn_landing_t;

typedef struct {
    unsigned spans;
    size_t bytes;
} wn_fill_t;

typedef struct {
    wn_device_t *device;
    wn_slice_t *slices;
    uint64_t marks[WN_DRAIN_SLICES]; /* of the copies that read them */
    wn_landing_t *landing;

    wn_job_buffer_t buffer;
    bool adds_source;
    unsigned slice;     /* the one being filled */
    wn_fill_t gathered; /* in it */
    wn_fill_t landed;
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
