#include "agg/mem/gpu/pack_queue.h"

enum {
    LEND_BYTES = 16 * 1024, /* a smaller packed chunk is not worth a message */
    PREFETCH_CHUNKS = 16,
    PREFETCH_BYTES = 2048, /* beyond which the processor's own prefetcher has caught up */
};

void wn_pack_queue_begin(wn_pack_queue_t *queue, const wn_buffer_t *buffer, wn_lending_t lending)
{
    queue->buffer = wn_job_buffer(buffer);
    queue->chunks = buffer->chunks;
    queue->lending = lending;
    queue->retired = 0;
    queue->ready = 0;
    queue->mark = 0;
    queue->next = 0;
    queue->guess = WN_BATCH_CHUNKS;
    queue->input_stats = (wn_input_stats_t){0};
    queue->fetch_mark = 0;
    for (int i = 0; i < WN_PACK_QUEUE_SLOTS; i++) {
        queue->slots[i].lending = WN_LENDING_NONE;
    }
}

static wn_pack_queue_slot_t *pack_queue_slot(wn_pack_queue_t *queue, size_t batch)
{
    return &queue->slots[batch % WN_PACK_QUEUE_SLOTS];
}

static atomic_uint *slot_loans(wn_pack_queue_t *queue, wn_pack_queue_slot_t *slot)
{
    return queue->lending == WN_LENDING_STAGING ? &queue->staging->loans[slot - queue->slots]
                                                : &slot->keep_loans;
}

/* Chunks that this sum has lent come back soon, so we wait for them. Those of a failed sum may
 * never come back, so a slot that still has them is not used for lending. */
static void slot_prepare(wn_pack_queue_t *queue, wn_pack_queue_slot_t *slot)
{
    wn_device_t *device = queue->device;

    slot->lending = *slot_loans(queue, slot) == 0 ? queue->lending : WN_LENDING_NONE;
    WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, slot->entries,
                      WN_BATCH_CHUNKS * sizeof(wn_entry_t));
    if (slot->lending == WN_LENDING_DEVICE) {
        WN_DEVICE_PROVIDE(device, WN_MEMORY_DEVICE, slot->keep, WN_PACK_QUEUE_BYTES);
    }
    slot->data =
        slot->lending == WN_LENDING_STAGING
            ? queue->staging->parts[slot - queue->slots]
            : WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, slot->pinned, WN_PACK_QUEUE_BYTES);
    slot->first = queue->next;
    slot->end = WN_MIN(queue->next + queue->guess, queue->chunks);
}

static void pack_queue_launch(wn_pack_queue_t *queue, wn_pack_queue_slot_t *slot)
{
    wn_device_t *device = queue->device;

    slot_prepare(queue, slot);

    wn_pack_job_t job = {.buffer = queue->buffer,
                         .first_chunk = slot->first,
                         .capacity = WN_PACK_QUEUE_BYTES,
                         .batch = {slot->entries, slot->data},
                         .keep = slot->lending == WN_LENDING_DEVICE ? slot->keep : NULL,
                         .keep_bytes = LEND_BYTES,
                         .gap = slot->lending == WN_LENDING_STAGING ? WN_HEADER_MAX : 0};
    device->ops->pack(device, &job, slot->end - slot->first);
    queue->mark = device->ops->mark(device);
}

/* Takes the chunks of a packed batch, up to the first that did not fit. */
static void pack_queue_accept(wn_pack_queue_t *queue, wn_pack_queue_slot_t *slot)
{
    size_t certain = WN_PACK_QUEUE_BYTES / (queue->buffer.chunk_bytes + WN_HEADER_MAX);
    size_t launched = slot->end - slot->first;
    size_t bytes = 1;
    size_t count = 0;

    for (const wn_entry_t *entry = slot->entries;
         count < launched && entry->state != WN_ENTRY_MISSING; entry++, count++) {
        queue->input_stats.live_words += entry->words;
        queue->input_stats.dropped_words += entry->dropped;
        bytes += wn_round_up(entry->size, WN_LINE_BYTES);
    }

    size_t likely = count == launched ? count * (WN_PACK_QUEUE_BYTES / 2) / bytes : 0;
    queue->guess = WN_MIN(WN_MAX(likely, certain), WN_BATCH_CHUNKS);
    queue->next = slot->end = slot->first + count;
    queue->ready += count > 0;
    queue->mark = 0;
}

wn_status_t wn_pack_queue_progress(wn_pack_queue_t *queue, size_t base)
{
    while (queue->retired < queue->ready && pack_queue_slot(queue, queue->retired)->end <= base) {
        queue->retired++;
    }

    wn_status_t status = queue->device->ops->test(queue->device, queue->mark);
    if (status != WN_OK) {
        return status == WN_IN_PROGRESS ? WN_OK : status;
    }
    if (queue->mark != 0) {
        pack_queue_accept(queue, pack_queue_slot(queue, queue->ready));
    }

    wn_pack_queue_slot_t *slot = pack_queue_slot(queue, queue->ready);
    if (queue->next < queue->chunks && queue->ready - queue->retired < WN_PACK_QUEUE_SLOTS &&
        (slot->lending == WN_LENDING_NONE || *slot_loans(queue, slot) == 0)) {
        pack_queue_launch(queue, slot);
    }
    return WN_OK;
}

/* @chunk must be in a batch that is ready. */
static wn_entry_t *pack_queue_find(wn_pack_queue_t *queue, size_t chunk,
                                   wn_pack_queue_slot_t **slot_p)
{
    size_t batch = queue->retired;

    while (pack_queue_slot(queue, batch)->end <= chunk) {
        batch++;
    }
    *slot_p = pack_queue_slot(queue, batch);
    return &(*slot_p)->entries[chunk - (*slot_p)->first];
}

/* Packed chunks are in no cache, because the GPU has just written them, and lie in no order. */
static void slot_prefetch(const wn_pack_queue_slot_t *slot, size_t chunk)
{
    if (chunk >= slot->end) {
        return;
    }

    const wn_entry_t *entry = &slot->entries[chunk - slot->first];
    for (size_t at = 0; at < WN_MIN(entry->size, PREFETCH_BYTES); at += WN_LINE_BYTES) {
        __builtin_prefetch(slot->data + entry->offset + at, 0, 2);
    }
}

wn_status_t wn_pack_queue_read(wn_pack_queue_t *queue, size_t chunk, wn_packed_t *packed)
{
    wn_pack_queue_slot_t *slot;

    if (chunk >= queue->next) {
        return WN_IN_PROGRESS;
    }

    const wn_entry_t *entry = pack_queue_find(queue, chunk, &slot);
    slot_prefetch(slot, chunk + PREFETCH_CHUNKS);
    *packed =
        (wn_packed_t){.data = entry->state == WN_ENTRY_STORED ? slot->data + entry->offset : NULL,
                      .size = entry->size,
                      .packing = entry->packing,
                      .pages = entry->pages};
    return WN_OK;
}

wn_status_t wn_pack_queue_fetch(wn_pack_queue_t *queue, size_t chunk)
{
    wn_device_t *device = queue->device;
    wn_pack_queue_slot_t *slot;
    wn_entry_t *entry = pack_queue_find(queue, chunk, &slot);

    if (queue->fetch_mark == 0 || queue->fetch_chunk != chunk) {
        device->ops->copy(device, slot->data + entry->offset, slot->keep + entry->offset,
                          entry->size);
        queue->fetch_mark = device->ops->mark(device);
        queue->fetch_chunk = chunk;
    }

    wn_status_t status = device->ops->test(device, queue->fetch_mark);
    if (status == WN_OK) {
        entry->state = WN_ENTRY_STORED;
        queue->fetch_mark = 0;
    }
    return status;
}

bool wn_pack_queue_lends(wn_pack_queue_t *queue, size_t chunk)
{
    wn_pack_queue_slot_t *slot;

    return pack_queue_find(queue, chunk, &slot)->size >= LEND_BYTES &&
           slot->lending != WN_LENDING_NONE;
}

wn_attachment_t wn_pack_queue_lend(wn_pack_queue_t *queue, size_t chunk)
{
    wn_pack_queue_slot_t *slot;
    const wn_entry_t *entry = pack_queue_find(queue, chunk, &slot);
    bool is_on_device = slot->lending == WN_LENDING_DEVICE;

    ++*slot_loans(queue, slot);
    return (wn_attachment_t){(is_on_device ? slot->keep : slot->data) + entry->offset,
                             slot_loans(queue, slot), entry->size, is_on_device};
}
