#include "agg/mem/gpu/pack_queue.h"

enum {
    LEND_BYTES = 16 * 1024, /* a smaller packed chunk is not worth a message */
    PREFETCH_CHUNKS = 16,
    PREFETCH_BYTES = 2048, /* beyond which the processor's own prefetcher has caught up */
};

void wn_pack_queue_begin(wn_pack_queue_t *pack_queue, const wn_buffer_t *buffer,
                         wn_lending_t lending)
{
    pack_queue->buffer = wn_job_buffer(buffer);
    pack_queue->chunks = buffer->chunks;
    pack_queue->lending = lending;
    pack_queue->retired = 0;
    pack_queue->ready = 0;
    pack_queue->mark = 0;
    pack_queue->next = 0;
    pack_queue->guess = WN_BATCH_CHUNKS;
    pack_queue->input_stats = (wn_input_stats_t){0};
    pack_queue->fetch_mark = 0;
    for (int i = 0; i < WN_PACK_QUEUE_SLOTS; i++) {
        pack_queue->slots[i].lending = WN_LENDING_NONE;
    }
}

static wn_pack_queue_slot_t *pack_queue_slot(wn_pack_queue_t *pack_queue, size_t batch)
{
    return &pack_queue->slots[batch % WN_PACK_QUEUE_SLOTS];
}

static atomic_uint *slot_loans(wn_pack_queue_t *pack_queue, wn_pack_queue_slot_t *slot)
{
    return pack_queue->lending == WN_LENDING_STAGING
               ? &pack_queue->staging->loans[slot - pack_queue->slots]
               : &slot->keep_loans;
}

/* What this call has lent is soon back. A failed call's may not be, and is not waited for. */
static void slot_prepare(wn_pack_queue_t *pack_queue, wn_pack_queue_slot_t *slot)
{
    wn_device_t *device = pack_queue->device;

    slot->lending = *slot_loans(pack_queue, slot) == 0 ? pack_queue->lending : WN_LENDING_NONE;
    WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, slot->entries,
                      WN_BATCH_CHUNKS * sizeof(wn_entry_t));
    if (slot->lending == WN_LENDING_DEVICE) {
        WN_DEVICE_PROVIDE(device, WN_MEMORY_DEVICE, slot->keep, WN_PACK_QUEUE_BYTES);
    }
    slot->data =
        slot->lending == WN_LENDING_STAGING
            ? pack_queue->staging->parts[slot - pack_queue->slots]
            : WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, slot->pinned, WN_PACK_QUEUE_BYTES);
    slot->first = pack_queue->next;
    slot->end = WN_MIN(pack_queue->next + pack_queue->guess, pack_queue->chunks);
}

static void pack_queue_launch(wn_pack_queue_t *pack_queue, wn_pack_queue_slot_t *slot)
{
    wn_device_t *device = pack_queue->device;

    slot_prepare(pack_queue, slot);

    wn_pack_job_t job = {.buffer = pack_queue->buffer,
                         .first_chunk = slot->first,
                         .capacity = WN_PACK_QUEUE_BYTES,
                         .batch = {slot->entries, slot->data},
                         .keep = slot->lending == WN_LENDING_DEVICE ? slot->keep : NULL,
                         .keep_bytes = LEND_BYTES,
                         .gap = slot->lending == WN_LENDING_STAGING ? WN_HEADER_MAX : 0};
    device->ops->pack(device, &job, slot->end - slot->first);
    pack_queue->mark = device->ops->mark(device);
}

/* Takes the chunks of a packed batch, up to the first that did not fit. */
static void pack_queue_accept(wn_pack_queue_t *pack_queue, wn_pack_queue_slot_t *slot)
{
    size_t certain = WN_PACK_QUEUE_BYTES / (pack_queue->buffer.chunk_bytes + WN_HEADER_MAX);
    size_t launched = slot->end - slot->first;
    size_t bytes = 1;
    size_t count = 0;

    for (const wn_entry_t *entry = slot->entries;
         count < launched && entry->state != WN_ENTRY_MISSING; entry++, count++) {
        pack_queue->input_stats.live_words += entry->words;
        pack_queue->input_stats.dropped_words += entry->dropped;
        bytes += wn_round_up(entry->size, WN_LINE_BYTES);
    }

    size_t likely = count == launched ? count * (WN_PACK_QUEUE_BYTES / 2) / bytes : 0;
    pack_queue->guess = WN_MIN(WN_MAX(likely, certain), WN_BATCH_CHUNKS);
    pack_queue->next = slot->end = slot->first + count;
    pack_queue->ready += count > 0;
    pack_queue->mark = 0;
}

wn_status_t wn_pack_queue_progress(wn_pack_queue_t *pack_queue, size_t base)
{
    while (pack_queue->retired < pack_queue->ready &&
           pack_queue_slot(pack_queue, pack_queue->retired)->end <= base) {
        pack_queue->retired++;
    }

    wn_status_t status = pack_queue->device->ops->test(pack_queue->device, pack_queue->mark);
    if (status != WN_OK) {
        return status == WN_IN_PROGRESS ? WN_OK : status;
    }
    if (pack_queue->mark != 0) {
        pack_queue_accept(pack_queue, pack_queue_slot(pack_queue, pack_queue->ready));
    }

    wn_pack_queue_slot_t *slot = pack_queue_slot(pack_queue, pack_queue->ready);
    if (pack_queue->next < pack_queue->chunks &&
        pack_queue->ready - pack_queue->retired < WN_PACK_QUEUE_SLOTS &&
        (slot->lending == WN_LENDING_NONE || *slot_loans(pack_queue, slot) == 0)) {
        pack_queue_launch(pack_queue, slot);
    }
    return WN_OK;
}

/* @chunk must be in a batch that is ready. */
static wn_entry_t *pack_queue_find(wn_pack_queue_t *pack_queue, size_t chunk,
                                   wn_pack_queue_slot_t **slot_p)
{
    size_t batch = pack_queue->retired;

    while (pack_queue_slot(pack_queue, batch)->end <= chunk) {
        batch++;
    }
    *slot_p = pack_queue_slot(pack_queue, batch);
    return &(*slot_p)->entries[chunk - (*slot_p)->first];
}

/* The device has just written them, so no cache has the packed chunks, and they lie in no order. */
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

wn_status_t wn_pack_queue_read(wn_pack_queue_t *pack_queue, size_t chunk, wn_packed_t *packed)
{
    wn_pack_queue_slot_t *slot;

    if (chunk >= pack_queue->next) {
        return WN_IN_PROGRESS;
    }

    const wn_entry_t *entry = pack_queue_find(pack_queue, chunk, &slot);
    slot_prefetch(slot, chunk + PREFETCH_CHUNKS);
    *packed =
        (wn_packed_t){.data = entry->state == WN_ENTRY_STORED ? slot->data + entry->offset : NULL,
                      .size = entry->size,
                      .packing = entry->packing,
                      .pages = entry->pages};
    return WN_OK;
}

wn_status_t wn_pack_queue_fetch(wn_pack_queue_t *pack_queue, size_t chunk)
{
    wn_device_t *device = pack_queue->device;
    wn_pack_queue_slot_t *slot;
    wn_entry_t *entry = pack_queue_find(pack_queue, chunk, &slot);

    if (pack_queue->fetch_mark == 0 || pack_queue->fetch_chunk != chunk) {
        device->ops->copy(device, slot->data + entry->offset, slot->keep + entry->offset,
                          entry->size);
        pack_queue->fetch_mark = device->ops->mark(device);
        pack_queue->fetch_chunk = chunk;
    }

    wn_status_t status = device->ops->test(device, pack_queue->fetch_mark);
    if (status == WN_OK) {
        entry->state = WN_ENTRY_STORED;
        pack_queue->fetch_mark = 0;
    }
    return status;
}

bool wn_pack_queue_lends(wn_pack_queue_t *pack_queue, size_t chunk)
{
    wn_pack_queue_slot_t *slot;

    return pack_queue_find(pack_queue, chunk, &slot)->size >= LEND_BYTES &&
           slot->lending != WN_LENDING_NONE;
}

wn_attachment_t wn_pack_queue_lend(wn_pack_queue_t *pack_queue, size_t chunk)
{
    wn_pack_queue_slot_t *slot;
    const wn_entry_t *entry = pack_queue_find(pack_queue, chunk, &slot);
    bool is_on_device = slot->lending == WN_LENDING_DEVICE;

    ++*slot_loans(pack_queue, slot);
    return (wn_attachment_t){(is_on_device ? slot->keep : slot->data) + entry->offset,
                             slot_loans(pack_queue, slot), entry->size, is_on_device};
}
