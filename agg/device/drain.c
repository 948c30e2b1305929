#include "agg/device/drain.h"

void wn_drain_begin(wn_drain_t *drain, const wn_buffer_t *buffer)
{
    drain->buffer = wn_job_buffer(buffer);
    drain->submitted = 0;
    drain->count = 0;
    drain->bytes = 0;
}

static wn_drain_slot_t *drain_slot(wn_drain_t *drain)
{
    return &drain->slots[drain->submitted % WN_BATCH_SLOTS];
}

void wn_drain_submit(wn_drain_t *drain)
{
    wn_device_t *device = drain->device;
    wn_drain_slot_t *slot = drain_slot(drain);

    if (drain->count == 0) {
        return;
    }

    /* Two terms add alike in either order, so the source need not have its rank's place. */
    wn_add_job_t job = {.buffer = drain->buffer,
                        .terms = {{slot->batch.entries, drain->landing}},
                        .term_count = drain->adds_source ? 2 : 1,
                        .shares = 1};
    device->ops->copy(device, drain->landing, slot->batch.data, drain->bytes);
    device->ops->add(device, &job, drain->count);
    slot->mark = device->ops->mark(device);
    drain->submitted++;
    drain->count = 0;
    drain->bytes = 0;
}

wn_status_t wn_drain_reserve(wn_drain_t *drain)
{
    wn_device_t *device = drain->device;

    if (drain->count == WN_BATCH_SPANS || drain->bytes + WN_SPAN_BYTES > WN_BATCH_BYTES) {
        wn_drain_submit(drain);
    }
    if (drain->count > 0) {
        return WN_OK;
    }
    if (wn_batch_allocate(&drain_slot(drain)->batch, device) && drain->landing == NULL) {
        drain->landing = device->ops->allocate(device, WN_MEMORY_DEVICE, WN_BATCH_BYTES);
    }
    return device->ops->test(device, drain_slot(drain)->mark);
}

void *wn_drain_append(wn_drain_t *drain, size_t span, const wn_piece_t *piece, bool adds_source)
{
    wn_batch_t *batch = &drain_slot(drain)->batch;
    uint8_t *data = batch->data + drain->bytes;

    batch->entries[drain->count++] = (wn_entry_t){.span = span,
                                                  .offset = drain->bytes,
                                                  .size = piece->size,
                                                  .packing = piece->packing,
                                                  .pages = piece->pages};
    drain->bytes += wn_round_up(piece->size, WN_LINE_BYTES);
    drain->adds_source = adds_source;
    return data;
}
