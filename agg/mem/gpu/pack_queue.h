/* The pack queue has a GPU pack a call's input into pinned memory, ahead of the pipeline.
 *
 * A batch takes as many chunks as are likely to fit in a slot, judging by the last. Those from the
 * first that did not fit are packed again. */
#ifndef WN_AGG_MEM_GPU_PACK_QUEUE_H
#define WN_AGG_MEM_GPU_PACK_QUEUE_H

#include "agg/mem/gpu/batch.h"
#include "agg/mem/mem.h"

enum { WN_PACK_QUEUE_SLOTS = WN_STAGING_PARTS, WN_PACK_QUEUE_BYTES = WN_STAGING_PART_BYTES };

/* For zero-copy sends: where large chunks are packed, so that each can be sent from there as a
 * message of its own. The staging area is in shared memory, and device memory is for GPUDirect. */
typedef enum { WN_LENDING_NONE, WN_LENDING_STAGING, WN_LENDING_DEVICE } wn_lending_t;

typedef struct {
    /* Each is NULL until it is needed. */
    wn_entry_t *entries;
    uint8_t *pinned;
    uint8_t *keep; /* on the device */
    atomic_uint keep_loans;

    /* These describe the batch that is in the slot. */
    wn_lending_t lending;
    uint8_t *data;
    size_t first; /* its chunks */
    size_t end;
} wn_pack_queue_slot_t;

typedef struct {
    wn_device_t *device;
    wn_staging_t *staging; /* pinned; or NULL */
    wn_pack_queue_slot_t slots[WN_PACK_QUEUE_SLOTS];

    wn_job_buffer_t buffer;
    size_t chunks;
    wn_lending_t lending;

    /* Counts of batches, which take the slots in turn. */
    size_t retired;
    size_t ready;
    uint64_t mark; /* of the one after those; 0 if none is being packed */

    size_t next;  /* the first chunk that is in no ready batch */
    size_t guess; /* of how many will fit */
    wn_input_stats_t input_stats;
    uint64_t fetch_mark; /* 0 unless a kept packed chunk is on its way to the host */
    size_t fetch_chunk;
} wn_pack_queue_t;

/* The GPU's context must be held. wn_pack_queue_progress() returns any error of the device. */
void wn_pack_queue_begin(wn_pack_queue_t *queue, const wn_buffer_t *buffer, wn_lending_t lending);

/* Lets go of the chunks below @base, and keeps the device at work. */
wn_status_t wn_pack_queue_progress(wn_pack_queue_t *queue, size_t base);

/* These are the memory ops of the same names: see agg/mem/mem.h. */
wn_status_t wn_pack_queue_read(wn_pack_queue_t *queue, size_t chunk, wn_packed_t *packed);
wn_status_t wn_pack_queue_fetch(wn_pack_queue_t *queue, size_t chunk);
bool wn_pack_queue_lends(wn_pack_queue_t *queue, size_t chunk);
wn_attachment_t wn_pack_queue_lend(wn_pack_queue_t *queue, size_t chunk);

#endif
