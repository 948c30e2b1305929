/* The feed has a GPU pack a call's input into pinned memory, ahead of the vertex.
 *
 * A batch takes as many spans as are likely to fit in a slot, judging by the last. Those from the
 * first that did not fit are packed again. */
#ifndef WN_AGG_DEVICE_FEED_H
#define WN_AGG_DEVICE_FEED_H

#include "agg/device/batch.h"
#include "agg/dock.h"

enum { WN_FEED_SLOTS = WN_ANNEX_PARTS, WN_FEED_BYTES = WN_ANNEX_PART_BYTES };

/* Where large pieces are packed, so as to be sent from there, each as a message of its own. */
typedef enum { WN_LENDING_NONE, WN_LENDING_ANNEX, WN_LENDING_DEVICE } wn_lending_t;

typedef struct {
    /* Each is NULL until it is needed. */
    wn_entry_t *entries;
    uint8_t *pinned;
    uint8_t *keep; /* on the device */
    atomic_uint keep_loans;

    /* Of the batch that is in it. */
    wn_lending_t lending;
    uint8_t *data;
    size_t first; /* its spans */
    size_t end;
} wn_feed_slot_t;

typedef struct {
    wn_device_t *device;
    wn_annex_t *annex; /* pinned; or NULL */
    wn_feed_slot_t slots[WN_FEED_SLOTS];

    wn_job_buffer_t buffer;
    size_t spans;
    wn_lending_t lending;

    /* Counts of batches, which take the slots in turn. */
    size_t retired;
    size_t ready;
    uint64_t mark; /* of the one after those; 0 if none is being packed */

    size_t next;  /* the first span that is in no ready batch */
    size_t guess; /* of how many will fit */
    wn_intake_t intake;
    uint64_t fetch_mark; /* 0 unless a kept piece is on its way to the host */
    size_t fetch_span;
} wn_feed_t;

/* In a session of the feed's device, whose failure shows in wn_feed_progress(). */
void wn_feed_begin(wn_feed_t *feed, const wn_buffer_t *buffer, wn_lending_t lending);

/* Lets go of the spans below @base, and keeps the device at work. */
wn_status_t wn_feed_progress(wn_feed_t *feed, size_t base);

/* As in dock.h. */
wn_status_t wn_feed_read(wn_feed_t *feed, size_t span, wn_piece_t *piece);
wn_status_t wn_feed_fetch(wn_feed_t *feed, size_t span);
bool wn_feed_lends(wn_feed_t *feed, size_t span);
wn_attachment_t wn_feed_lend(wn_feed_t *feed, size_t span);

#endif
