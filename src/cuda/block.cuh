/* How a thread block holds one chunk in registers. A quad is four words. Thread t holds quad t of
 * every page, so a warp holds eight lines of each page. */
#ifndef WN_CUDA_BLOCK_CUH
#define WN_CUDA_BLOCK_CUH

#include "cuda/job.h"

#define WN_DEVICE static __device__ __forceinline__

constexpr unsigned WN_WARP = 32;
constexpr unsigned WN_WARPS = WN_JOB_THREADS / WN_WARP;
constexpr unsigned WN_ALL_LANES = 0xffffffff;
constexpr unsigned WN_QUAD_WORDS = 4;
constexpr unsigned WN_QUAD_BYTES = sizeof(uint4);
constexpr unsigned WN_LINE_QUADS = WN_LINE_BYTES / WN_QUAD_BYTES;

static_assert(WN_JOB_THREADS == WN_PAGE_LINES * WN_LINE_QUADS, "a thread for each quad of a page");

struct wn_extent_t {
    size_t start;
    unsigned bytes;
};

WN_DEVICE wn_extent_t wn_extent_of(const wn_job_buffer_t &buffer, unsigned chunk)
{
    size_t whole = buffer.bytes / WN_LINE_BYTES * WN_LINE_BYTES;
    size_t start = (size_t)chunk * buffer.chunk_bytes;

    if (start >= whole) {
        return {whole, (unsigned)(buffer.bytes - whole)};
    }
    return {start, (unsigned)min((size_t)buffer.chunk_bytes, whole - start)};
}

/* Where in the chunk this thread's quad of @page lies. */
WN_DEVICE unsigned wn_quad_offset(unsigned page)
{
    return (page * WN_JOB_THREADS + threadIdx.x) * WN_QUAD_BYTES;
}

WN_DEVICE bool wn_quad_any(uint4 quad)
{
    return (quad.x | quad.y | quad.z | quad.w) != 0;
}

/* Bit i says whether word i has any bit set. */
WN_DEVICE unsigned wn_quad_mask(uint4 quad)
{
    return (quad.x != 0) | (quad.y != 0) << 1 | (quad.z != 0) << 2 | (quad.w != 0) << 3;
}

/* Slow paths to load and store a quad, for a misaligned buffer and for the end of a buffer. Only
 * @left bytes remain in the chunk, and any beyond them are read as zero. */
static __device__ __noinline__ uint4 wn_quad_gather(const uint8_t *source, unsigned left)
{
    uint32_t words[WN_QUAD_WORDS] = {};

    if (left >= WN_QUAD_BYTES && (uintptr_t)source % sizeof(uint32_t) == 0) {
        const uint32_t *word = (const uint32_t *)source;

        return {word[0], word[1], word[2], word[3]};
    }
#pragma unroll
    for (unsigned i = 0; i < WN_QUAD_BYTES; i++) {
        words[i / 4] |= i < left ? (uint32_t)source[i] << i % 4 * 8 : 0;
    }
    return {words[0], words[1], words[2], words[3]};
}

static __device__ __noinline__ void wn_quad_scatter(uint8_t *target, unsigned left, uint4 quad)
{
    const uint32_t words[WN_QUAD_WORDS] = {quad.x, quad.y, quad.z, quad.w};

    if (left >= WN_QUAD_BYTES && (uintptr_t)target % sizeof(uint32_t) == 0) {
#pragma unroll
        for (unsigned i = 0; i < WN_QUAD_WORDS; i++) {
            ((uint32_t *)target)[i] = words[i];
        }
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < WN_QUAD_BYTES; i++) {
        if (i < left) {
            target[i] = (uint8_t)(words[i / 4] >> i % 4 * 8);
        }
    }
}

WN_DEVICE bool wn_chunk_is_aligned(const uint8_t *chunk, unsigned bytes)
{
    return ((uintptr_t)chunk | bytes) % WN_QUAD_BYTES == 0;
}

WN_DEVICE void wn_chunk_load(const uint8_t *chunk, unsigned bytes, uint4 (&quads)[WN_CHUNK_PAGES])
{
    /* There are two loops, so that the usual, aligned one has all its loads in flight at once. */
    if (wn_chunk_is_aligned(chunk, bytes)) {
#pragma unroll
        for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
            unsigned at = wn_quad_offset(page);

            quads[page] = at < bytes ? *(const uint4 *)(chunk + at) : uint4{};
        }
        return;
    }
#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        unsigned at = wn_quad_offset(page);

        quads[page] = at < bytes ? wn_quad_gather(chunk + at, bytes - at) : uint4{};
    }
}

WN_DEVICE void wn_chunk_store(uint8_t *chunk, unsigned bytes, unsigned page, uint4 quad)
{
    unsigned at = wn_quad_offset(page);

    if (at < bytes && wn_chunk_is_aligned(chunk, bytes)) {
        *(uint4 *)(chunk + at) = quad;
    } else if (at < bytes) {
        wn_quad_scatter(chunk + at, bytes - at, quad);
    }
}

/* The sum of @value over the lanes before this one. */
WN_DEVICE unsigned wn_warp_prefix(unsigned value)
{
    unsigned sum = value;

#pragma unroll
    for (unsigned step = 1; step < WN_WARP; step *= 2) {
        unsigned lower = __shfl_up_sync(WN_ALL_LANES, sum, step);

        sum += threadIdx.x % WN_WARP >= step ? lower : 0;
    }
    return sum - value;
}

/* The sum of @value over the block's threads before this one. All threads must call it, and must
 * pass a barrier before they call it again. */
WN_DEVICE unsigned wn_block_prefix(unsigned value)
{
    __shared__ unsigned warp_sums[WN_WARPS];
    unsigned prefix = wn_warp_prefix(value);

    if (threadIdx.x % WN_WARP == WN_WARP - 1) {
        warp_sums[threadIdx.x / WN_WARP] = prefix + value;
    }
    __syncthreads();
    for (unsigned warp = 0; warp < threadIdx.x / WN_WARP; warp++) {
        prefix += warp_sums[warp];
    }
    return prefix;
}

WN_DEVICE unsigned wn_packed_maps_bytes(unsigned pages)
{
    return __popc(pages) * sizeof(uint64_t);
}

WN_DEVICE unsigned wn_packed_masks_bytes(unsigned live)
{
    return (live + 1) / 2 * 2 * sizeof(uint16_t);
}

#endif
