/* A GPU works on batches of spans, as long as can be: a launch costs as much as packing a thousand
 * spans, and several times that where ranks share the GPU. */
#ifndef WN_AGG_DEVICE_BATCH_H
#define WN_AGG_DEVICE_BATCH_H

#include "agg/buffer.h"
#include "cuda/device.h"

enum { WN_BATCH_SPANS = 16 * 1024 };

/* Allocates @memory unless that has been done. Failing fails the device's session. */
#define WN_DEVICE_PROVIDE(device, kind, memory, size) \
    ((memory) = (memory) != NULL ? (memory) : (device)->ops->allocate(device, kind, size))

static inline wn_job_buffer_t wn_job_buffer(const wn_buffer_t *buffer)
{
    return (wn_job_buffer_t){.source = buffer->source,
                             .target = buffer->target,
                             .bytes = buffer->whole_bytes + buffer->tail_bytes,
                             .drop_limit = buffer->drop_limit,
                             .span_bytes = buffer->span_bytes,
                             .type = buffer->type};
}

#endif
