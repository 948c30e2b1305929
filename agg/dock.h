/* A dock is where the vertex meets the rank's own buffers: it gives the input a span at a time,
 * and takes the sums. One kind serves host memory, and one a GPU's. Like the vertex, it never
 * blocks, and gives WN_IN_PROGRESS when it would have to. */
#ifndef WN_AGG_DOCK_H
#define WN_AGG_DOCK_H

#include "agg/buffer.h"

#include <string.h>

typedef struct wn_dock wn_dock_t;

typedef struct {
    uint64_t live_words; /* that are not zero, and were not dropped */
    uint64_t dropped_words;
    size_t helped_spans; /* scanned by workers */
} wn_intake_t;

typedef struct {
    /* @buffer has been cut for @call, and lasts until end(). */
    void (*begin)(wn_dock_t *dock, wn_buffer_t *buffer, const wn_call_t *call);
    void (*end)(wn_dock_t *dock);

    /* Our input to an unfinished span of the window, with the size that it packs to. It is a view,
     * or already packed. If its data was kept on the device, that is NULL. */
    wn_status_t (*read)(wn_dock_t *dock, size_t span, wn_piece_t *piece);

    /* Makes room for one of the next three. */
    wn_status_t (*reserve)(wn_dock_t *dock);

    /* Stores the whole sum of @span. */
    void (*store)(wn_dock_t *dock, size_t span, const wn_piece_t *sum);

    /* Stores the sum of @pieces. Returns its values, which @scan describes, for passing on. It is
     * NULL where there is no target. */
    const void *(*add)(wn_dock_t *dock, size_t span, const wn_piece_t *pieces, unsigned count,
                       wn_scan_t *scan);

    /* Stores the sum of our input and @other, unseen by the host. It may be NULL. */
    void (*join)(wn_dock_t *dock, size_t span, const wn_piece_t *other);

    /* The spans below @base are finished. @is_idle offers time to work ahead. */
    wn_status_t (*progress)(wn_dock_t *dock, size_t base, bool is_idle);

    /* Between calls: copies to the dock's kind of memory, ahead of the next call. */
    void (*copy)(wn_dock_t *dock, void *target, const void *source, size_t size);

    /* Brings a piece that was kept to the host, for read(). */
    wn_status_t (*fetch)(wn_dock_t *dock, size_t span);

    /* Whether a piece that has been read is to be sent from where it lies. It may be NULL. */
    bool (*lends)(wn_dock_t *dock, size_t span);
    wn_attachment_t (*lend)(wn_dock_t *dock, size_t span);
} wn_dock_ops_t;

struct wn_dock {
    const wn_dock_ops_t *ops;
    unsigned burst; /* spans to read between two looks at the network */

    /* Of the call's input, once it has ended. */
    wn_intake_t intake;
};

/* @dock is a call's, and so may be NULL. */
static inline void wn_dock_copy(wn_dock_t *dock, void *target, const void *source, size_t size)
{
    if (dock != NULL) {
        dock->ops->copy(dock, target, source, size);
    } else {
        memcpy(target, source, size);
    }
}

static inline bool wn_piece_is_kept(const wn_piece_t *piece)
{
    return piece->data == NULL && piece->size > 0;
}

#endif
