/* The memory ops for buffers on a GPU. Only packed chunks cross PCIe: out through the pack queue,
 * and back through the unpack queue. In an exchange between two ranks, the GPU adds too. Any other
 * sum must go on to other ranks, so the host adds it from packed chunks.
 *
 * The coll must hold the GPU's context throughout (gpu_context.h). The target is complete once that
 * is released. */
#ifndef WN_AGG_MEM_GPU_GPU_MEM_H
#define WN_AGG_MEM_GPU_GPU_MEM_H

#include "agg/mem/gpu/pack_queue.h"
#include "agg/mem/gpu/unpack_queue.h"
#include "agg/mem/mem.h"

#include <stdalign.h>

typedef struct {
    wn_mem_t super;
    wn_lending_t lending; /* set before each sum, as is pack_queue.staging */
    const wn_codec_t *codec;
    const wn_buffer_t *buffer;
    wn_pack_queue_t pack_queue;
    wn_unpack_queue_t unpack_queue;
    alignas(WN_LINE_BYTES) uint8_t scratch[WN_CHUNK_BYTES];
} wn_gpu_mem_t;

/* Its queues allocate memory as sums need it, and keep it for as long as the device lasts. */
void wn_gpu_mem_init(wn_gpu_mem_t *mem, wn_device_t *device, const wn_codec_t *codec);

#endif
