#include "agg/device/dock.h"

#include <string.h>

/* Reading a span takes next to no time, unless its piece is large. */
enum { BURST = 128, DENSE_BURST = 4, DENSE_BYTES = WN_SPAN_BYTES / 4 };

static wn_device_dock_t *device_dock(wn_dock_t *dock)
{
    return (wn_device_dock_t *)dock;
}

static void device_begin(wn_dock_t *dock, wn_buffer_t *buffer, WN_UNUSED const wn_call_t *call)
{
    wn_device_dock_t *self = device_dock(dock);

    dock->burst = DENSE_BURST;
    self->buffer = buffer;
    wn_feed_begin(&self->feed, buffer, self->lending);
    wn_drain_begin(&self->drain, buffer);
}

/* Even if the call has failed, a span that is finished must reach the target. */
static void device_end(wn_dock_t *dock)
{
    wn_drain_submit(&device_dock(dock)->drain);
    dock->intake = device_dock(dock)->feed.intake;
}

static wn_status_t device_read(wn_dock_t *dock, size_t span, wn_piece_t *piece)
{
    wn_status_t status = wn_feed_read(&device_dock(dock)->feed, span, piece);

    if (status == WN_OK) {
        dock->burst = piece->size >= DENSE_BYTES ? DENSE_BURST : BURST;
    }
    return status;
}

static wn_status_t device_reserve(wn_dock_t *dock)
{
    return wn_drain_reserve(&device_dock(dock)->drain);
}

static void device_store(wn_dock_t *dock, size_t span, const wn_piece_t *sum)
{
    memcpy(wn_drain_append(&device_dock(dock)->drain, span, sum, false), sum->data, sum->size);
}

static void device_join(wn_dock_t *dock, size_t span, const wn_piece_t *other)
{
    memcpy(wn_drain_append(&device_dock(dock)->drain, span, other, true), other->data, other->size);
}

static const void *device_add(wn_dock_t *dock, size_t span, const wn_piece_t *pieces,
                              unsigned count, wn_scan_t *scan)
{
    wn_device_dock_t *self = device_dock(dock);
    unsigned lines = wn_buffer_lines(self->buffer, span);
    wn_type_t type = self->buffer->type;

    self->codec->sum(type, pieces, count, lines, self->scratch, &wn_lines_none, scan);

    wn_piece_t sum = self->codec->measure(scan, lines);
    self->codec->pack(type, self->scratch, lines, scan, &sum,
                      wn_drain_append(&self->drain, span, &sum, false));
    return self->scratch;
}

static wn_status_t device_progress(wn_dock_t *dock, size_t base, WN_UNUSED bool is_idle)
{
    wn_device_dock_t *self = device_dock(dock);

    if (base == self->buffer->spans) {
        wn_drain_submit(&self->drain);
    }
    return wn_feed_progress(&self->feed, base);
}

static void device_copy(wn_dock_t *dock, void *target, const void *source, size_t size)
{
    wn_device_t *device = device_dock(dock)->feed.device;

    device->ops->copy(device, target, source, size);
}

static wn_status_t device_fetch(wn_dock_t *dock, size_t span)
{
    return wn_feed_fetch(&device_dock(dock)->feed, span);
}

static bool device_lends(wn_dock_t *dock, size_t span)
{
    return wn_feed_lends(&device_dock(dock)->feed, span);
}

static wn_attachment_t device_lend(wn_dock_t *dock, size_t span)
{
    return wn_feed_lend(&device_dock(dock)->feed, span);
}

void wn_device_dock_init(wn_device_dock_t *dock, wn_device_t *device, const wn_codec_t *codec)
{
    static const wn_dock_ops_t ops = {
        .begin = device_begin,
        .end = device_end,
        .read = device_read,
        .reserve = device_reserve,
        .store = device_store,
        .add = device_add,
        .join = device_join,
        .progress = device_progress,
        .copy = device_copy,
        .fetch = device_fetch,
        .lends = device_lends,
        .lend = device_lend,
    };

    *dock = (wn_device_dock_t){
        .super.ops = &ops, .codec = codec, .feed.device = device, .drain.device = device};
}
