/* A dock is where the pipeline meets the rank's own buffers: it gives the input a chunk at a time,
 * and takes the sums. One kind serves host memory, and one a GPU's. Like the pipeline, it never
 * blocks, and gives WN_IN_PROGRESS when it would have to. */
#ifndef WN_AGG_MEM_MEM_H
#define WN_AGG_MEM_MEM_H

#include "agg/mem/buffer.h"
#include "net/packet.h"

#include <string.h>

typedef struct wn_mem wn_mem_t;

typedef struct {
    uint64_t live_words; /* that are not zero, and were not dropped */
    uint64_t dropped_words;
    size_t helped_chunks; /* scanned by workers */
} wn_input_stats_t;

typedef struct {
    /* @buffer has been cut for @call, and lasts until end(). */
    void (*begin)(wn_mem_t *mem, wn_buffer_t *buffer, const wn_call_t *call);
    void (*end)(wn_mem_t *mem);

    /* Our input to an unfinished chunk of the chunk ring, with the size that it packs to. It is a
     * view, or already packed. If its data was kept on the device, that is NULL. */
    wn_status_t (*read)(wn_mem_t *mem, size_t chunk, wn_packed_t *packed);

    /* Makes room for one of the next three. */
    wn_status_t (*reserve)(wn_mem_t *mem);

    /* Stores the whole sum of @chunk. */
    void (*store)(wn_mem_t *mem, size_t chunk, const wn_packed_t *sum);

    /* Stores the sum of @operands. Returns its values, which @scan describes, for passing on. It is
     * NULL where there is no target. */
    const void *(*add)(wn_mem_t *mem, size_t chunk, const wn_packed_t *operands, unsigned count,
                       wn_scan_t *scan);

    /* Stores the sum of our input and @other, unseen by the host. It may be NULL. */
    void (*join)(wn_mem_t *mem, size_t chunk, const wn_packed_t *other);

    /* The chunks below @base are finished. @is_idle offers time to work ahead. */
    wn_status_t (*progress)(wn_mem_t *mem, size_t base, bool is_idle);

    /* Between calls: copies to the dock's kind of memory, ahead of the next call. */
    void (*copy)(wn_mem_t *mem, void *target, const void *source, size_t size);

    /* Brings a packed chunk that was kept to the host, for read(). */
    wn_status_t (*fetch)(wn_mem_t *mem, size_t chunk);

    /* Whether a packed chunk that has been read is to be sent from where it lies. It may be NULL.
     */
    bool (*lends)(wn_mem_t *mem, size_t chunk);
    wn_attachment_t (*lend)(wn_mem_t *mem, size_t chunk);
} wn_mem_ops_t;

struct wn_mem {
    const wn_mem_ops_t *ops;
    unsigned burst; /* chunks to read between two looks at the network */

    /* Of the call's input, once it has ended. */
    wn_input_stats_t input_stats;
};

/* @mem is a call's, and so may be NULL. */
static inline void wn_mem_copy(wn_mem_t *mem, void *target, const void *source, size_t size)
{
    if (mem != NULL) {
        mem->ops->copy(mem, target, source, size);
    } else {
        memcpy(target, source, size);
    }
}

static inline bool wn_packed_is_kept(const wn_packed_t *packed)
{
    return packed->data == NULL && packed->size > 0;
}

#endif
