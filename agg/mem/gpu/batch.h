/* A GPU works on batches of chunks. They are as long as possible, because a launch costs as much as
 * packing a thousand chunks, and several times that where ranks share the GPU. */
#ifndef WN_AGG_MEM_GPU_BATCH_H
#define WN_AGG_MEM_GPU_BATCH_H

#include "agg/mem/buffer.h"
#include "cuda/device.h"

enum { WN_BATCH_CHUNKS = 16 * 1024 };

/* Allocates @memory on first use. After a failure, the device's test() returns the error. */
#define WN_DEVICE_PROVIDE(device, kind, memory, size) \
    ((memory) = (memory) != NULL ? (memory) : (device)->ops->allocate(device, kind, size))

static inline wn_job_buffer_t wn_job_buffer(const wn_buffer_t *buffer)
{
    return (wn_job_buffer_t){.source = buffer->source,
                             .target = buffer->target,
                             .bytes = buffer->whole_bytes + buffer->tail_bytes,
                             .drop_limit = buffer->drop_limit,
                             .chunk_bytes = buffer->chunk_bytes,
                             .type = buffer->type};
}

#endif
