/* Clears the lines in which no float's magnitude is above a limit, as the codec's drop() does. */
#ifndef WN_CUDA_DROP_CUH
#define WN_CUDA_DROP_CUH

#include "cuda/block.cuh"

WN_DEVICE bool wn_pair_exceeds(unsigned type, uint32_t low, uint32_t high, uint64_t limit)
{
    if (type == WN_TYPE_FLOAT64) {
        return ((uint64_t)(high & INT32_MAX) << 32 | low) > limit;
    }
    if (type == WN_TYPE_FLOAT32) {
        return max(low & INT32_MAX, high & INT32_MAX) > limit;
    }

    uint32_t halves = __vmaxu2(low & 0x7fff7fff, high & 0x7fff7fff);
    return max(halves & 0xffff, halves >> 16) > limit;
}

/* All threads of the block must call this. Returns the number of non-zero words that this thread
 * has cleared. */
WN_DEVICE unsigned wn_chunk_drop(const wn_job_buffer_t &buffer, uint4 (&quads)[WN_CHUNK_PAGES])
{
    unsigned line = 0xf << threadIdx.x % WN_WARP / WN_LINE_QUADS * WN_LINE_QUADS;
    unsigned dropped = 0;

#pragma unroll
    for (uint4 &quad : quads) {
        bool exceeds = wn_pair_exceeds(buffer.type, quad.x, quad.y, buffer.drop_limit) ||
                       wn_pair_exceeds(buffer.type, quad.z, quad.w, buffer.drop_limit);

        if ((__ballot_sync(WN_ALL_LANES, exceeds) & line) == 0) {
            dropped += __popc(wn_quad_mask(quad));
            quad = {};
        }
    }
    return dropped;
}

#endif
