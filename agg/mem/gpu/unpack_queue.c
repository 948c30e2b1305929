#include "agg/mem/gpu/unpack_queue.h"

void wn_unpack_queue_begin(wn_unpack_queue_t *unpack_queue, const wn_buffer_t *buffer)
{
    unpack_queue->buffer = wn_job_buffer(buffer);
    unpack_queue->gathered = (wn_fill_t){0};
    unpack_queue->landed = (wn_fill_t){0};
}

static void unpack_queue_send_slice(wn_unpack_queue_t *unpack_queue)
{
    wn_device_t *device = unpack_queue->device;
    const wn_slice_t *slice = &unpack_queue->slices[unpack_queue->slice];

    device->ops->copy(device, unpack_queue->landing->data + unpack_queue->landed.bytes, slice->data,
                      unpack_queue->gathered.bytes);
    device->ops->copy(device, unpack_queue->landing->entries + unpack_queue->landed.chunks,
                      slice->entries, unpack_queue->gathered.chunks * sizeof(wn_entry_t));
    unpack_queue->marks[unpack_queue->slice] = device->ops->mark(device);
    unpack_queue->slice = (unpack_queue->slice + 1) % WN_UNPACK_QUEUE_SLICES;
    unpack_queue->landed.chunks += unpack_queue->gathered.chunks;
    unpack_queue->landed.bytes += unpack_queue->gathered.bytes;
    unpack_queue->gathered = (wn_fill_t){0};
}

/* Two terms add alike in either order, so the source need not have its rank's place. */
static void unpack_queue_launch(wn_unpack_queue_t *unpack_queue)
{
    wn_add_job_t job = {.buffer = unpack_queue->buffer,
                        .terms = {{unpack_queue->landing->entries, unpack_queue->landing->data}},
                        .term_count = unpack_queue->adds_source ? 2 : 1,
                        .shares = 1};

    unpack_queue->device->ops->add(unpack_queue->device, &job, unpack_queue->landed.chunks);
    unpack_queue->landed = (wn_fill_t){0};
}

void wn_unpack_queue_submit(wn_unpack_queue_t *unpack_queue)
{
    if (unpack_queue->gathered.chunks > 0) {
        unpack_queue_send_slice(unpack_queue);
    }
    if (unpack_queue->landed.chunks > 0) {
        unpack_queue_launch(unpack_queue);
    }
}

wn_status_t wn_unpack_queue_reserve(wn_unpack_queue_t *unpack_queue)
{
    wn_device_t *device = unpack_queue->device;

    if (unpack_queue->gathered.chunks == WN_SLICE_CHUNKS ||
        unpack_queue->gathered.bytes + WN_CHUNK_BYTES > sizeof unpack_queue->slices->data) {
        unpack_queue_send_slice(unpack_queue);
    }
    if (unpack_queue->gathered.chunks > 0) {
        return WN_OK;
    }
    if (unpack_queue->landed.chunks + WN_SLICE_CHUNKS > WN_BATCH_CHUNKS ||
        unpack_queue->landed.bytes + sizeof unpack_queue->slices->data >
            sizeof unpack_queue->landing->data) {
        unpack_queue_launch(unpack_queue);
    }
    WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, unpack_queue->slices,
                      WN_UNPACK_QUEUE_SLICES * sizeof(wn_slice_t));
    WN_DEVICE_PROVIDE(device, WN_MEMORY_DEVICE, unpack_queue->landing, sizeof(wn_landing_t));
    return device->ops->test(device, unpack_queue->marks[unpack_queue->slice]);
}

void *wn_unpack_queue_append(wn_unpack_queue_t *unpack_queue, size_t chunk,
                             const wn_packed_t *packed, bool adds_source)
{
    wn_slice_t *slice = &unpack_queue->slices[unpack_queue->slice];
    size_t offset = unpack_queue->gathered.bytes;

    slice->entries[unpack_queue->gathered.chunks++] =
        (wn_entry_t){.chunk = chunk,
                     .offset = unpack_queue->landed.bytes + offset,
                     .size = packed->size,
                     .packing = packed->packing,
                     .pages = packed->pages};
    unpack_queue->gathered.bytes += wn_round_up(packed->size, WN_LINE_BYTES);
    unpack_queue->adds_source = adds_source;
    return slice->data + offset;
}
