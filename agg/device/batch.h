/* Pieces cross PCIe in batches, through pinned memory. Each direction has a few slots for them, so
 * that the device, the copies and the network all work at once. */
#ifndef WN_AGG_DEVICE_BATCH_H
#define WN_AGG_DEVICE_BATCH_H

#include "agg/buffer.h"
#include "cuda/device.h"

enum {
    WN_BATCH_SLOTS = WN_ANNEX_PARTS,
    WN_BATCH_BYTES = WN_ANNEX_PART_BYTES,
    WN_BATCH_SPANS = 16 * 1024,
};

/* Unless it has been done before. False fails the device's session. */
static inline bool wn_batch_allocate(wn_batch_t *batch, wn_device_t *device)
{
    if (batch->data == NULL) {
        batch->data = device->ops->allocate(device, WN_MEMORY_PINNED,
                                            WN_BATCH_BYTES + WN_BATCH_SPANS * sizeof(wn_entry_t));
        batch->entries = batch->data != NULL ? (wn_entry_t *)(batch->data + WN_BATCH_BYTES) : NULL;
    }
    return batch->data != NULL;
}

static inline wn_job_buffer_t wn_job_buffer(const wn_buffer_t *buffer)
{
    return (wn_job_buffer_t){.source = buffer->source,
                             .target = buffer->target,
                             .bytes = buffer->whole_bytes + buffer->tail_bytes,
                             .span_bytes = buffer->span_bytes,
                             .type = buffer->type};
}

#endif
