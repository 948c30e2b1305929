/* The memory ops are how the pipeline reaches this rank's own buffers: they read the input a chunk
 * at a time, and store the sums. host_mem.h has those for host memory, and gpu/gpu_mem.h those for
 * a GPU. Like the pipeline, they never block, and return WN_IN_PROGRESS when they would have to. */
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

    /* Gives our input to an unfinished chunk, with the size that it packs to. It is either a view
     * of the source or already packed. Its data is NULL if that was left on the GPU. */
    wn_status_t (*read)(wn_mem_t *mem, size_t chunk, wn_packed_t *packed);

    /* Makes room for one call of store(), add() or add_to_input(). */
    wn_status_t (*reserve)(wn_mem_t *mem);

    /* Takes the whole sum of @chunk, and stores as much of it as we keep. */
    void (*store)(wn_mem_t *mem, size_t chunk, const wn_packed_t *sum);

    /* Does the same with the sum of @operands, and returns its values for passing on; @scan
     * describes them. An aggregator has no target, and leaves this NULL. */
    const void *(*add)(wn_mem_t *mem, size_t chunk, const wn_packed_t *operands, unsigned count,
                       wn_scan_t *scan);

    /* Has a GPU add @other to our input and store the sum, all of which we keep. It may be NULL. */
    void (*add_to_input)(wn_mem_t *mem, size_t chunk, const wn_packed_t *other);

    /* Says that the chunks below @base are finished. With @is_idle, there is time to work ahead. */
    wn_status_t (*progress)(wn_mem_t *mem, size_t base, bool is_idle);

    /* Copies into this kind of memory between sums. The next sum sees the copy. */
    void (*copy)(wn_mem_t *mem, void *target, const void *source, size_t size);

    /* Copies a packed chunk that was left on the GPU to the host, where read() then finds it. */
    wn_status_t (*fetch)(wn_mem_t *mem, size_t chunk);

    /* For zero-copy sends: whether a chunk that has been read is to be sent from where it was
     * packed, and the attachment that does so. Both may be NULL. */
    bool (*lends)(wn_mem_t *mem, size_t chunk);
    wn_attachment_t (*lend)(wn_mem_t *mem, size_t chunk);
} wn_mem_ops_t;

struct wn_mem {
    const wn_mem_ops_t *ops;
    unsigned burst; /* chunks to read between two looks at the network */

    /* end() fills this in. */
    wn_input_stats_t input_stats;
};

/* @mem is NULL for host memory, as in wn_call_t. */
static inline void wn_mem_copy(wn_mem_t *mem, void *target, const void *source, size_t size)
{
    if (mem != NULL) {
        mem->ops->copy(mem, target, source, size);
    } else {
        memcpy(target, source, size);
    }
}

/* Stores the part that we keep of @values, which are the whole sum of @chunk in host memory. */
static inline void wn_mem_store_part(wn_mem_t *mem, const wn_buffer_t *buffer, size_t chunk,
                                     const uint8_t *values)
{
    wn_range_t kept = wn_buffer_kept(buffer, chunk);

    wn_mem_copy(mem, buffer->target + kept.start,
                values + (kept.start - wn_buffer_offset(buffer, chunk)), kept.end - kept.start);
}

static inline bool wn_packed_is_on_gpu(const wn_packed_t *packed)
{
    return packed->data == NULL && packed->size > 0;
}

#endif
