/* The feed has a GPU pack a call's input into pinned memory, ahead of the vertex.
 *
 * A launch costs as much as packing a thousand spans, and more where ranks share the GPU. So a
 * batch takes as many spans as are likely to fit, judging by the last. Those from the first that
 * did not fit are packed again. */
#ifndef WN_AGG_DEVICE_FEED_H
#define WN_AGG_DEVICE_FEED_H

#include "agg/device/batch.h"

typedef struct {
    wn_batch_t batch;
    uint8_t *keep;     /* on the device; NULL until a call keeps pieces */
    atomic_uint loans; /* of kept pieces, to packets */
    size_t first;      /* its spans */
    size_t end;
} wn_feed_slot_t;

typedef struct {
    wn_device_t *device;
    wn_feed_slot_t slots[WN_BATCH_SLOTS];

    wn_job_buffer_t buffer;
    size_t spans;
    bool keeps; /* large pieces stay on the device */

    /* Counts of batches, which take the slots in turn. */
    size_t retired;
    size_t ready;
    uint64_t mark; /* of the one after those; 0 if none is being packed */

    size_t next;  /* the first span that is in no ready batch */
    size_t guess; /* of how many will fit */
    uint64_t live_words;
    uint64_t fetch_mark; /* 0 unless a kept piece is on its way to the host */
    size_t fetch_span;
} wn_feed_t;

/* In a session of the feed's device, whose failure shows in wn_feed_progress(). */
void wn_feed_begin(wn_feed_t *feed, const wn_buffer_t *buffer, bool keeps);

/* Lets go of the spans below @base, and keeps the device at work. */
wn_status_t wn_feed_progress(wn_feed_t *feed, size_t base);

/* As in dock.h. */
wn_status_t wn_feed_read(wn_feed_t *feed, size_t span, wn_piece_t *piece);
wn_status_t wn_feed_fetch(wn_feed_t *feed, size_t span);
wn_attachment_t wn_feed_lend(wn_feed_t *feed, size_t span);

#endif
