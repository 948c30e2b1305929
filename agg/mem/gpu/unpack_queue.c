#include "agg/mem/gpu/unpack_queue.h"

void wn_unpack_queue_begin(wn_unpack_queue_t *queue, const wn_buffer_t *buffer)
{
    queue->buffer = wn_job_buffer(buffer);
    queue->gathered = (wn_fill_t){0};
    queue->copied = (wn_fill_t){0};
}

static void unpack_queue_send_slice(wn_unpack_queue_t *queue)
{
    wn_device_t *device = queue->device;
    const wn_slice_t *slice = &queue->slices[queue->slice];

    device->ops->copy(device, queue->batch->data + queue->copied.bytes, slice->data,
                      queue->gathered.bytes);
    device->ops->copy(device, queue->batch->entries + queue->copied.chunks, slice->entries,
                      queue->gathered.chunks * sizeof(wn_entry_t));
    queue->marks[queue->slice] = device->ops->mark(device);
    queue->slice = (queue->slice + 1) % WN_UNPACK_QUEUE_SLICES;
    queue->copied.chunks += queue->gathered.chunks;
    queue->copied.bytes += queue->gathered.bytes;
    queue->gathered = (wn_fill_t){0};
}

/* A sum of two terms is the same in either order, so our input can always come second. */
static void unpack_queue_launch(wn_unpack_queue_t *queue)
{
    wn_add_job_t job = {.buffer = queue->buffer,
                        .terms = {{queue->batch->entries, queue->batch->data}},
                        .term_count = queue->adds_source ? 2 : 1,
                        .shares = 1};

    queue->device->ops->add(queue->device, &job, queue->copied.chunks);
    queue->copied = (wn_fill_t){0};
}

void wn_unpack_queue_submit(wn_unpack_queue_t *queue)
{
    if (queue->gathered.chunks > 0) {
        unpack_queue_send_slice(queue);
    }
    if (queue->copied.chunks > 0) {
        unpack_queue_launch(queue);
    }
}

wn_status_t wn_unpack_queue_reserve(wn_unpack_queue_t *queue)
{
    wn_device_t *device = queue->device;

    if (queue->gathered.chunks == WN_SLICE_CHUNKS ||
        queue->gathered.bytes + WN_CHUNK_BYTES > sizeof queue->slices->data) {
        unpack_queue_send_slice(queue);
    }
    if (queue->gathered.chunks > 0) {
        return WN_OK;
    }
    if (queue->copied.chunks + WN_SLICE_CHUNKS > WN_BATCH_CHUNKS ||
        queue->copied.bytes + sizeof queue->slices->data > sizeof queue->batch->data) {
        unpack_queue_launch(queue);
    }
    WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, queue->slices,
                      WN_UNPACK_QUEUE_SLICES * sizeof(wn_slice_t));
    WN_DEVICE_PROVIDE(device, WN_MEMORY_DEVICE, queue->batch, sizeof(wn_device_batch_t));
    return device->ops->test(device, queue->marks[queue->slice]);
}

void *wn_unpack_queue_append(wn_unpack_queue_t *queue, size_t chunk, const wn_packed_t *packed,
                             bool adds_source)
{
    wn_slice_t *slice = &queue->slices[queue->slice];
    size_t offset = queue->gathered.bytes;

    slice->entries[queue->gathered.chunks++] = (wn_entry_t){.chunk = chunk,
                                                            .offset = queue->copied.bytes + offset,
                                                            .size = packed->size,
                                                            .packing = packed->packing,
                                                            .pages = packed->pages};
    queue->gathered.bytes += wn_round_up(packed->size, WN_LINE_BYTES);
    queue->adds_source = adds_source;
    return slice->data + offset;
}
