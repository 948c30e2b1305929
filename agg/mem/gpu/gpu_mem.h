/* The dock for buffers on a GPU. Only packed chunks cross PCIe: out through the pack queue, and
 * back through the unpack queue. In an exchange between two, the GPU does the adding too. Any other
 * sum has to go on to other ranks, so the host adds it, from packed chunks.
 *
 * A call must run within a session of the device, and its target is complete when that ends. */
#ifndef WN_AGG_MEM_GPU_GPU_MEM_H
#define WN_AGG_MEM_GPU_GPU_MEM_H

#include "agg/mem/gpu/pack_queue.h"
#include "agg/mem/gpu/unpack_queue.h"
#include "agg/mem/mem.h"

#include <stdalign.h>

typedef struct {
    wn_mem_t super;
    wn_lending_t
        lending; /* for the owner to set before each call, as is the pack queue's staging area */
    const wn_codec_t *codec;
    const wn_buffer_t *buffer;
    wn_pack_queue_t pack_queue;
    wn_unpack_queue_t unpack_queue;
    alignas(WN_LINE_BYTES) uint8_t scratch[WN_CHUNK_BYTES];
} wn_gpu_mem_t;

/* Its memory is allocated as calls need it, and is the device's for good. */
void wn_gpu_mem_init(wn_gpu_mem_t *mem, wn_device_t *device, const wn_codec_t *codec);

#endif
