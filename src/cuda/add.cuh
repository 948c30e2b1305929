/* The add kernel: unpacks the terms into registers, adds them, and writes the chunk. The terms are
 * known to be well formed, because the host has checked them or the pack kernel made them. */
#ifndef WN_CUDA_ADD_CUH
#define WN_CUDA_ADD_CUH

#include "cuda/drop.cuh"
#include "cuda/total.cuh"

/* Sets lines[page] to the index of this thread's line among the live lines, or to -1 if it is not
 * live. Returns the number of live lines. */
WN_DEVICE unsigned wn_packed_find_lines(const uint8_t *data, unsigned pages,
                                        int (&lines)[WN_CHUNK_PAGES])
{
    const uint64_t *maps = (const uint64_t *)data;
    uint64_t own = 1ULL << threadIdx.x / WN_LINE_QUADS;
    unsigned live = 0;

#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        uint64_t map = pages >> page & 1 ? maps[__popc(pages & ((1 << page) - 1))] : 0;

        lines[page] = map & own ? (int)live + __popcll(map & (own - 1)) : -1;
        live += __popcll(map);
    }
    return live;
}

WN_DEVICE uint4 wn_packed_line_quad(const uint8_t *body, int line)
{
    const uint2 *halves =
        (const uint2 *)(body + line * WN_LINE_BYTES) + threadIdx.x % WN_LINE_QUADS * 2;

    return {halves[0].x, halves[0].y, halves[1].x, halves[1].y};
}

/* Reads this thread's quad from a line packed as words, given that line's @words and @mask. */
WN_DEVICE uint4 wn_packed_word_quad(const uint32_t *words, unsigned mask)
{
    unsigned first = threadIdx.x % WN_LINE_QUADS * WN_QUAD_WORDS;
    uint32_t quad[WN_QUAD_WORDS];

    words += __popc(mask & ((1 << first) - 1));
#pragma unroll
    for (unsigned i = 0; i < WN_QUAD_WORDS; i++) {
        quad[i] = mask >> (first + i) & 1 ? *words++ : 0;
    }
    return {quad[0], quad[1], quad[2], quad[3]};
}

WN_DEVICE void wn_packed_read_words(const uint8_t *body, unsigned live,
                                    const int (&lines)[WN_CHUNK_PAGES],
                                    uint4 (&quads)[WN_CHUNK_PAGES])
{
    static_assert(2 * WN_JOB_THREADS == WN_CHUNK_LINES, "two masks a thread");
    __shared__ uint16_t masks[WN_CHUNK_LINES];
    __shared__ uint16_t starts[WN_CHUNK_LINES];
    const uint32_t *words = (const uint32_t *)(body + wn_packed_masks_bytes(live));
    unsigned two = 2 * threadIdx.x < live ? ((const uint32_t *)body)[threadIdx.x] : 0;
    unsigned start = wn_block_prefix(__popc(two));

    masks[2 * threadIdx.x] = two;
    masks[2 * threadIdx.x + 1] = two >> 16;
    starts[2 * threadIdx.x] = start;
    starts[2 * threadIdx.x + 1] = start + __popc(two & 0xffff);
    __syncthreads();
#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        int line = lines[page];

        quads[page] = line >= 0 ? wn_packed_word_quad(words + starts[line], masks[line]) : uint4{};
    }
}

WN_DEVICE void wn_packed_read(const uint8_t *data, const wn_entry_t &entry,
                              uint4 (&quads)[WN_CHUNK_PAGES])
{
    const uint8_t *body = data + wn_packed_maps_bytes(entry.pages);
    int lines[WN_CHUNK_PAGES];

    if (entry.packing == WN_PACKING_RAW) {
        wn_chunk_load(data, entry.size, quads);
        return;
    }

    unsigned live = wn_packed_find_lines(data, entry.pages, lines);
    if (entry.packing == WN_PACKING_WORDS) {
        wn_packed_read_words(body, live, lines, quads);
        return;
    }
#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        quads[page] = lines[page] >= 0 ? wn_packed_line_quad(body, lines[page]) : uint4{};
    }
}

/* Bit i says whether quad i has any bit set. */
WN_DEVICE unsigned wn_quads_mask(const uint4 (&quads)[WN_CHUNK_PAGES])
{
    unsigned mask = 0;

#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        mask |= wn_quad_any(quads[page]) << page;
    }
    return mask;
}

/* Copies the block's entries to shared memory, so that each is read only once: they may be in host
 * memory, across PCIe. Returns the index of the chunk. */
WN_DEVICE unsigned wn_entries_fetch(const wn_add_job_t &job, wn_entry_t *entries)
{
    if (threadIdx.x < job.term_count && job.terms[threadIdx.x].entries != nullptr) {
        entries[threadIdx.x] = job.terms[threadIdx.x].entries[blockIdx.x];
    }
    __syncthreads();
    return entries[job.terms[0].entries == nullptr].chunk;
}

template <wn_type_t type> WN_DEVICE void wn_add_chunk(const wn_add_job_t &job)
{
    __shared__ wn_entry_t entries[WN_JOB_TERMS_MAX];
    unsigned chunk = wn_entries_fetch(job, entries);
    unsigned term_count = chunk % job.shares == job.share ? job.term_count : 0;
    wn_extent_t extent = wn_extent_of(job.buffer, chunk);
    wn_total_t<type> totals[WN_CHUNK_PAGES] = {};
    uint4 quads[WN_CHUNK_PAGES];
    unsigned to_clear = ~0U; /* this thread's quads of the target that may not be +0 */

    for (unsigned i = 0; i < term_count; i++) {
        if (job.terms[i].entries == nullptr) {
            wn_chunk_load(job.buffer.source + extent.start, extent.bytes, quads);
            to_clear = job.buffer.source == job.buffer.target ? wn_quads_mask(quads) : to_clear;
            if (job.buffer.drop_limit != 0) {
                wn_chunk_drop(job.buffer, quads);
            }
        } else if (entries[i].packing != WN_PACKING_EMPTY) {
            wn_packed_read(job.terms[i].data + entries[i].offset, entries[i], quads);
        } else {
            continue;
        }
#pragma unroll
        for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
            totals[page].add(quads[page]);
        }
    }
#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        uint4 sum = totals[page].finish();

        if (wn_quad_any(sum) || to_clear >> page & 1) {
            wn_chunk_store(job.buffer.target + extent.start, extent.bytes, page, sum);
        }
    }
}

#endif
