#include "agg/host_dock.h"

#include "agg/window.h"
#include "base/util.h"

enum {
    BURST = 8,
    DENSE_BURST = 2, /* a packet, so that it is still in the cache when it is added */
};

static wn_host_dock_t *host_dock(wn_dock_t *dock)
{
    return (wn_host_dock_t *)dock;
}

static void host_begin(wn_dock_t *dock, wn_buffer_t *buffer, const wn_call_t *call)
{
    wn_host_dock_t *self = host_dock(dock);

    dock->burst = BURST;
    self->buffer = buffer;
    wn_buffer_load_tail(buffer);
    wn_scanner_begin(&self->scanner, buffer, call->workers);
}

static void host_end(wn_dock_t *dock)
{
    wn_scanner_t *scanner = &host_dock(dock)->scanner;

    wn_scanner_end(scanner);
    dock->intake = (wn_intake_t){scanner->live_words, scanner->dropped_words, scanner->helped};
}

static wn_status_t host_read(wn_dock_t *dock, size_t span, wn_piece_t *piece)
{
    wn_host_dock_t *self = host_dock(dock);

    if (!wn_scanner_reach(&self->scanner, span)) {
        return WN_IN_PROGRESS;
    }
    *piece =
        wn_piece_view(self->scanner.codec, wn_buffer_source(self->buffer, span),
                      wn_scanner_scan(&self->scanner, span), wn_buffer_lines(self->buffer, span));
    return WN_OK;
}

static wn_status_t host_reserve(WN_UNUSED wn_dock_t *dock)
{
    return WN_OK;
}

static const wn_lines_t *host_stale(const wn_host_dock_t *self, size_t span)
{
    return wn_buffer_stale(self->buffer, wn_scanner_scan(&self->scanner, span));
}

static void host_store(wn_dock_t *dock, size_t span, const wn_piece_t *sum)
{
    wn_host_dock_t *self = host_dock(dock);

    self->scanner.codec->unpack(sum, wn_buffer_lines(self->buffer, span),
                                wn_buffer_target(self->buffer, span), host_stale(self, span));
    wn_buffer_commit(self->buffer, span);
}

static const void *host_add(wn_dock_t *dock, size_t span, const wn_piece_t *pieces, unsigned count,
                            wn_scan_t *scan)
{
    wn_host_dock_t *self = host_dock(dock);
    void *target = wn_buffer_target(self->buffer, span);

    self->scanner.codec->sum(self->buffer->type, pieces, count, wn_buffer_lines(self->buffer, span),
                             target, host_stale(self, span), scan);
    wn_buffer_commit(self->buffer, span);
    return target;
}

static wn_status_t host_progress(wn_dock_t *dock, size_t base, bool is_idle)
{
    wn_scanner_t *scanner = &host_dock(dock)->scanner;

    if (is_idle) {
        wn_scanner_run_ahead(scanner);
    } else {
        wn_scanner_advance(scanner, base);
    }
    dock->burst = scanner->is_dense ? DENSE_BURST : BURST;
    return WN_OK;
}

wn_status_t wn_host_dock_init(wn_host_dock_t *dock, const wn_codec_t *codec, bool is_coarse)
{
    static const wn_dock_ops_t ops = {
        .begin = host_begin,
        .end = host_end,
        .read = host_read,
        .reserve = host_reserve,
        .store = host_store,
        .add = host_add,
        .progress = host_progress,
    };

    *dock = (wn_host_dock_t){.super.ops = &ops};

    wn_status_t status = wn_scanner_init(&dock->scanner, codec, WN_WINDOW_SPANS);
    dock->scanner.is_coarse = is_coarse;
    return status;
}

void wn_host_dock_cleanup(wn_host_dock_t *dock)
{
    wn_scanner_cleanup(&dock->scanner);
}
