/* One rank's arguments to one sum. The buffers stay the caller's. */
#ifndef WN_AGG_CALL_H
#define WN_AGG_CALL_H

#include "base/workers.h"
#include "codec/type.h"

#include <stdint.h>

/* Spans are numbered in 32 bits. */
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
    wn_workers_t *workers; /* to share the scan with, or NULL */
    wn_hint_t hint;
} wn_call_t;

#endif
