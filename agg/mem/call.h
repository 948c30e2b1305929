/* One rank's arguments to one sum. The buffers stay the caller's. */
#ifndef WN_AGG_MEM_CALL_H
#define WN_AGG_MEM_CALL_H

#include "agg/mem/recipients.h"
#include "agg/topo/owner_map.h"
#include "base/workers.h"
#include "codec/type.h"

#include <assert.h>
#include <stdint.h>

/* Chunks are numbered in 32 bits. A complex element counts once here, and twice in a call. */
#define WN_COUNT_MAX (INT64_C(1) << 42)

static_assert(2 * WN_COUNT_MAX < INT64_C(1) << WN_SHAPE_DETAIL_SHIFT, "a count fits in a shape");

/* The blocks of the source whose bits are clear hold only +0. */
typedef struct {
    const uint8_t *bitmap; /* NULL if nothing is known */
    size_t block_bytes;
} wn_hint_t;

typedef struct {
    wn_type_t type;
    size_t count;
    const void *source; /* never written, unless it is the target */

    /* Byte i of the sum belongs at target + i, but only this rank's block of it is ever touched. A
     * rank that gets nothing gives its source here. See wn_call_set_target(). */
    void *target;
    wn_recipients_t recipients;
    wn_hint_t hint;
    uint64_t drop_limit; /* as for the codec's drop(); 0 drops nothing */

    /* The core fills these in. */
    wn_workers_t *workers; /* to share the scan with, or NULL */
    struct wn_mem *mem;    /* NULL for buffers in host memory */
    wn_agg_share_t share;  /* that the aggregators take; the same on all ranks */
    unsigned stripe;       /* chunks, if the buffer is to be interleaved (buffer.h); or else 0 */
    bool allows_zero_copy;
} wn_call_t;

static inline size_t wn_call_bytes(const wn_call_t *call)
{
    return call->count * wn_type_size(call->type);
}

static inline uint64_t wn_call_shape(const wn_call_t *call)
{
    return call->recipients.collective == WN_ALLREDUCE
               ? call->count
               : wn_recipients_shape(&call->recipients, call->count, wn_call_bytes(call));
}

/* Returns the bytes of the sum that this rank gets. */
static inline wn_range_t wn_call_block(const wn_call_t *call)
{
    return wn_recipients_block(&call->recipients, wn_call_bytes(call), call->recipients.rank);
}

/* Makes this rank's block start at @result. The rest of the call must have been filled in. */
static inline void wn_call_set_target(wn_call_t *call, void *result)
{
    wn_range_t block = wn_call_block(call);

    call->target =
        block.end > block.start ? (void *)((uintptr_t)result - block.start) : (void *)call->source;
}

/* Returns where this rank's block starts, or the source if the block is empty. */
static inline void *wn_call_result(const wn_call_t *call)
{
    wn_range_t block = wn_call_block(call);

    return (void *)((uintptr_t)call->target + (block.end > block.start ? block.start : 0));
}

#endif
