#include "agg/device/drain.h"

void wn_drain_begin(wn_drain_t *drain, const wn_buffer_t *buffer)
{
    drain->buffer = wn_job_buffer(buffer);
    drain->gathered = (wn_fill_t){0};
    drain->landed = (wn_fill_t){0};
}

static void drain_send_slice(wn_drain_t *drain)
{
    wn_device_t *device = drain->device;
    const wn_slice_t *slice = &drain->slices[drain->slice];

    device->ops->copy(device, drain->landing->data + drain->landed.bytes, slice->data,
                      drain->gathered.bytes);
    device->ops->copy(device, drain->landing->entries + drain->landed.spans, slice->entries,
                      drain->gathered.spans * sizeof(wn_entry_t));
    drain->marks[drain->slice] = device->ops->mark(device);
    drain->slice = (drain->slice + 1) % WN_DRAIN_SLICES;
    drain->landed.spans += drain->gathered.spans;
    drain->landed.bytes += drain->gathered.bytes;
    drain->gathered = (wn_fill_t){0};
}

/* Two terms add alike in either order, so the source need not have its rank's place. */
static void drain_launch(wn_drain_t *drain)
{
    wn_add_job_t job = {.buffer = drain->buffer,
                        .terms = {{drain->landing->entries, drain->landing->data}},
                        .term_count = drain->adds_source ? 2 : 1,
                        .shares = 1};

    drain->device->ops->add(drain->device, &job, drain->landed.spans);
    drain->landed = (wn_fill_t){0};
}

void wn_drain_submit(wn_drain_t *drain)
{
    if (drain->gathered.spans > 0) {
        drain_send_slice(drain);
    }
    if (drain->landed.spans > 0) {
        drain_launch(drain);
    }
}

wn_status_t wn_drain_reserve(wn_drain_t *drain)
{
    wn_device_t *device = drain->device;

    if (drain->gathered.spans == WN_SLICE_SPANS ||
        drain->gathered.bytes + WN_SPAN_BYTES > sizeof drain->slices->data) {
        drain_send_slice(drain);
    }
    if (drain->gathered.spans > 0) {
        return WN_OK;
    }
    if (drain->landed.spans + WN_SLICE_SPANS > WN_BATCH_SPANS ||
        drain->landed.bytes + sizeof drain->slices->data > sizeof drain->landing->data) {
        drain_launch(drain);
    }
    WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, drain->slices,
                      WN_DRAIN_SLICES * sizeof(wn_slice_t));
    WN_DEVICE_PROVIDE(device, WN_MEMORY_DEVICE, drain->landing, sizeof(wn_landing_t));
    return device->ops->test(device, drain->marks[drain->slice]);
}

void *wn_drain_append(wn_drain_t *drain, size_t span, const wn_piece_t *piece, bool adds_source)
{
    wn_slice_t *slice = &drain->slices[drain->slice];
    size_t offset = drain->gathered.bytes;

    slice->entries[drain->gathered.spans++] = (wn_entry_t){.span = span,
                                                           .offset = drain->landed.bytes + offset,
                                                           .size = piece->size,
                                                           .packing = piece->packing,
                                                           .pages = piece->pages};
    drain->gathered.bytes += wn_round_up(piece->size, WN_LINE_BYTES);
    drain->adds_source = adds_source;
    return slice->data + offset;
}
