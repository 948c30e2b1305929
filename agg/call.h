/* One rank's arguments to one sum. The buffers stay the caller's. */
#ifndef WN_AGG_CALL_H
#define WN_AGG_CALL_H

#include "base/workers.h"
#include "codec/type.h"

typedef struct {
    wn_type_t type;
    size_t count;
    const void *source; /* never written, unless it is the target */
    void *target;
    wn_workers_t *workers; /* to share the scan with, or NULL */
} wn_call_t;

#endif
