#include "agg/device/feed.h"

enum {
    LEND_BYTES = 16 * 1024, /* a smaller piece is not worth a message */
    PREFETCH_SPANS = 16,
    PREFETCH_BYTES = 2048, /* beyond which the processor's own prefetcher has caught up */
};

void wn_feed_begin(wn_feed_t *feed, const wn_buffer_t *buffer, wn_lending_t lending)
{
    feed->buffer = wn_job_buffer(buffer);
    feed->spans = buffer->spans;
    feed->lending = lending;
    feed->retired = 0;
    feed->ready = 0;
    feed->mark = 0;
    feed->next = 0;
    feed->guess = WN_BATCH_SPANS;
    feed->intake = (wn_intake_t){0};
    feed->fetch_mark = 0;
    for (int i = 0; i < WN_FEED_SLOTS; i++) {
        feed->slots[i].lending = WN_LENDING_NONE;
    }
}

static wn_feed_slot_t *feed_slot(wn_feed_t *feed, size_t batch)
{
    return &feed->slots[batch % WN_FEED_SLOTS];
}

static atomic_uint *slot_loans(wn_feed_t *feed, wn_feed_slot_t *slot)
{
    return feed->lending == WN_LENDING_ANNEX ? &feed->annex->loans[slot - feed->slots]
                                             : &slot->keep_loans;
}

/* What this call has lent is soon back. A failed call's may not be, and is not waited for. */
static void slot_prepare(wn_feed_t *feed, wn_feed_slot_t *slot)
{
    wn_device_t *device = feed->device;

    slot->lending = *slot_loans(feed, slot) == 0 ? feed->lending : WN_LENDING_NONE;
    WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, slot->entries, WN_BATCH_SPANS * sizeof(wn_entry_t));
    if (slot->lending == WN_LENDING_DEVICE) {
        WN_DEVICE_PROVIDE(device, WN_MEMORY_DEVICE, slot->keep, WN_FEED_BYTES);
    }
    slot->data = slot->lending == WN_LENDING_ANNEX
                     ? feed->annex->parts[slot - feed->slots]
                     : WN_DEVICE_PROVIDE(device, WN_MEMORY_PINNED, slot->pinned, WN_FEED_BYTES);
    slot->first = feed->next;
    slot->end = WN_MIN(feed->next + feed->guess, feed->spans);
}

static void feed_launch(wn_feed_t *feed, wn_feed_slot_t *slot)
{
    wn_device_t *device = feed->device;

    slot_prepare(feed, slot);

    wn_pack_job_t job = {.buffer = feed->buffer,
                         .first_span = slot->first,
                         .capacity = WN_FEED_BYTES,
                         .batch = {slot->entries, slot->data},
                         .keep = slot->lending == WN_LENDING_DEVICE ? slot->keep : NULL,
                         .keep_bytes = LEND_BYTES,
                         .gap = slot->lending == WN_LENDING_ANNEX ? WN_HEADER_MAX : 0};
    device->ops->pack(device, &job, slot->end - slot->first);
    feed->mark = device->ops->mark(device);
}

/* Takes the spans of a packed batch, up to the first that did not fit. */
static void feed_accept(wn_feed_t *feed, wn_feed_slot_t *slot)
{
    size_t certain = WN_FEED_BYTES / (feed->buffer.span_bytes + WN_HEADER_MAX);
    size_t launched = slot->end - slot->first;
    size_t bytes = 1;
    size_t count = 0;

    for (const wn_entry_t *entry = slot->entries;
         count < launched && entry->state != WN_ENTRY_MISSING; entry++, count++) {
        feed->intake.live_words += entry->words;
        feed->intake.dropped_words += entry->dropped;
        bytes += wn_round_up(entry->size, WN_LINE_BYTES);
    }

    size_t likely = count == launched ? count * (WN_FEED_BYTES / 2) / bytes : 0;
    feed->guess = WN_MIN(WN_MAX(likely, certain), WN_BATCH_SPANS);
    feed->next = slot->end = slot->first + count;
    feed->ready += count > 0;
    feed->mark = 0;
}

wn_status_t wn_feed_progress(wn_feed_t *feed, size_t base)
{
    while (feed->retired < feed->ready && feed_slot(feed, feed->retired)->end <= base) {
        feed->retired++;
    }

    wn_status_t status = feed->device->ops->test(feed->device, feed->mark);
    if (status != WN_OK) {
        return status == WN_IN_PROGRESS ? WN_OK : status;
    }
    if (feed->mark != 0) {
        feed_accept(feed, feed_slot(feed, feed->ready));
    }

    wn_feed_slot_t *slot = feed_slot(feed, feed->ready);
    if (feed->next < feed->spans && feed->ready - feed->retired < WN_FEED_SLOTS &&
        (slot->lending == WN_LENDING_NONE || *slot_loans(feed, slot) == 0)) {
        feed_launch(feed, slot);
    }
    return WN_OK;
}

/* @span must be in a batch that is ready. */
static wn_entry_t *feed_find(wn_feed_t *feed, size_t span, wn_feed_slot_t **slot_p)
{
    size_t batch = feed->retired;

    while (feed_slot(feed, batch)->end <= span) {
        batch++;
    }
    *slot_p = feed_slot(feed, batch);
    return &(*slot_p)->entries[span - (*slot_p)->first];
}

/* The device has just written them, so no cache has the pieces, and they lie in no order. */
static void slot_prefetch(const wn_feed_slot_t *slot, size_t span)
{
    if (span >= slot->end) {
        return;
    }

    const wn_entry_t *entry = &slot->entries[span - slot->first];
    for (size_t at = 0; at < WN_MIN(entry->size, PREFETCH_BYTES); at += WN_LINE_BYTES) {
        __builtin_prefetch(slot->data + entry->offset + at, 0, 2);
    }
}

wn_status_t wn_feed_read(wn_feed_t *feed, size_t span, wn_piece_t *piece)
{
    wn_feed_slot_t *slot;

    if (span >= feed->next) {
        return WN_IN_PROGRESS;
    }

    const wn_entry_t *entry = feed_find(feed, span, &slot);
    slot_prefetch(slot, span + PREFETCH_SPANS);
    *piece =
        (wn_piece_t){.data = entry->state == WN_ENTRY_STORED ? slot->data + entry->offset : NULL,
                     .size = entry->size,
                     .packing = entry->packing,
                     .pages = entry->pages};
    return WN_OK;
}

wn_status_t wn_feed_fetch(wn_feed_t *feed, size_t span)
{
    wn_device_t *device = feed->device;
    wn_feed_slot_t *slot;
    wn_entry_t *entry = feed_find(feed, span, &slot);

    if (feed->fetch_mark == 0 || feed->fetch_span != span) {
        device->ops->copy(device, slot->data + entry->offset, slot->keep + entry->offset,
                          entry->size);
        feed->fetch_mark = device->ops->mark(device);
        feed->fetch_span = span;
    }

    wn_status_t status = device->ops->test(device, feed->fetch_mark);
    if (status == WN_OK) {
        entry->state = WN_ENTRY_STORED;
        feed->fetch_mark = 0;
    }
    return status;
}

bool wn_feed_lends(wn_feed_t *feed, size_t span)
{
    wn_feed_slot_t *slot;

    return feed_find(feed, span, &slot)->size >= LEND_BYTES && slot->lending != WN_LENDING_NONE;
}

wn_attachment_t wn_feed_lend(wn_feed_t *feed, size_t span)
{
    wn_feed_slot_t *slot;
    const wn_entry_t *entry = feed_find(feed, span, &slot);
    bool is_on_device = slot->lending == WN_LENDING_DEVICE;

    ++*slot_loans(feed, slot);
    return (wn_attachment_t){(is_on_device ? slot->keep : slot->data) + entry->offset,
                             slot_loans(feed, slot), entry->size, is_on_device};
}
