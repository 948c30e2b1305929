/* One rank's arguments to one sum. The buffers stay the caller's. */
#ifndef WN_AGG_MEM_CALL_H
#define WN_AGG_MEM_CALL_H

#include "agg/topo/owner_map.h"
#include "base/workers.h"
#include "codec/type.h"

#include <stdint.h>

/* Chunks are numbered in 32 bits. A complex element counts once here, and twice in a call. */
#define WN_COUNT_MAX (INT64_C(1) << 42)

/* The blocks of the source whose bits are clear hold only +0. */
typedef struct {
    const uint8_t *bitmap; /* NULL if nothing is known */
    size_t block_bytes;
} wn_hint_t;

typedef struct {
    wn_type_t type;
    size_t count;
    const void *source; /* never written, unless it is the target */
    void *target;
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

#endif
