/* The pack kernel: scans a chunk and packs it, reading it only once. The output is assembled in
 * shared memory, so that it crosses PCIe in whole lines. */
#ifndef WN_CUDA_PACK_CUH
#define WN_CUDA_PACK_CUH

#include "cuda/drop.cuh"

/* A cell is one warp's lines of one page. */
constexpr unsigned WN_CELLS = WN_CHUNK_PAGES * WN_WARPS;

struct wn_block_scan_t {
    union {
        uint8_t live[WN_CELLS];
        uint64_t maps[WN_CHUNK_PAGES];
    };
    uint16_t words[WN_CELLS];
    struct {
        uint16_t lines;
        uint16_t words;
    } before[WN_CELLS + 1]; /* prefix sums; the last has the chunk's totals */
};

WN_DEVICE uint32_t wn_word_clean(unsigned type, uint32_t word)
{
    if (type == WN_TYPE_FLOAT32) {
        return word == 0x80000000 ? 0 : word;
    }
    return word & __vcmpne2(word, 0x80008000);
}

/* Turns -0.0 into +0.0. */
WN_DEVICE uint4 wn_quad_clean(unsigned type, uint4 quad)
{
    if (type == WN_TYPE_FLOAT64) {
        quad.y = quad.x == 0 && quad.y == 0x80000000 ? 0 : quad.y;
        quad.w = quad.z == 0 && quad.w == 0x80000000 ? 0 : quad.w;
    } else if (type == WN_TYPE_FLOAT32 || type == WN_TYPE_FLOAT16 || type == WN_TYPE_BFLOAT16) {
        quad = {wn_word_clean(type, quad.x), wn_word_clean(type, quad.y),
                wn_word_clean(type, quad.z), wn_word_clean(type, quad.w)};
    }
    return quad;
}

/* Bit i says whether the warp's line i has a live quad. */
WN_DEVICE unsigned wn_cell_lines(unsigned live_quads)
{
    unsigned bits = live_quads | live_quads >> 1;

    bits = (bits | bits >> 2) & 0x11111111;
    bits = (bits | bits >> 3) & 0x03030303;
    bits = (bits | bits >> 6) & 0x000f000f;
    return (bits | bits >> 12) & 0xff;
}

/* Counts the non-zero words in the quads of the warp's lanes that are set in @lanes. */
WN_DEVICE unsigned wn_cell_words(uint4 quad, unsigned lanes)
{
    return __popc(__ballot_sync(WN_ALL_LANES, quad.x != 0) & lanes) +
           __popc(__ballot_sync(WN_ALL_LANES, quad.y != 0) & lanes) +
           __popc(__ballot_sync(WN_ALL_LANES, quad.z != 0) & lanes) +
           __popc(__ballot_sync(WN_ALL_LANES, quad.w != 0) & lanes);
}

WN_DEVICE void wn_chunk_scan(wn_block_scan_t &scan, const uint4 (&quads)[WN_CHUNK_PAGES])
{
#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        unsigned live = __ballot_sync(WN_ALL_LANES, wn_quad_any(quads[page]));
        unsigned words = live != 0 ? wn_cell_words(quads[page], WN_ALL_LANES) : 0;

        if (threadIdx.x % WN_WARP == 0) {
            scan.live[page * WN_WARPS + threadIdx.x / WN_WARP] = wn_cell_lines(live);
            scan.words[page * WN_WARPS + threadIdx.x / WN_WARP] = words;
        }
    }
    __syncthreads();

    unsigned cell = threadIdx.x;
    unsigned both =
        wn_block_prefix(cell < WN_CELLS ? __popc(scan.live[cell]) << 16 | scan.words[cell] : 0);
    if (cell <= WN_CELLS) {
        scan.before[cell] = {(uint16_t)(both >> 16), (uint16_t)both};
    }
    __syncthreads();
}

/* Chooses the packing as the codec's measure() does. */
WN_DEVICE void wn_chunk_measure(const wn_block_scan_t &scan, unsigned bytes, wn_entry_t &entry)
{
    unsigned live = scan.before[WN_CELLS].lines;
    unsigned pages = 0;

#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        pages |= (scan.maps[page] != 0) << page;
    }
    entry.words = scan.before[WN_CELLS].words;

    unsigned as_raw = (bytes + WN_LINE_BYTES - 1) / WN_LINE_BYTES * WN_LINE_BYTES;
    unsigned as_lines = wn_packed_maps_bytes(pages) + live * WN_LINE_BYTES;
    unsigned as_words =
        wn_packed_maps_bytes(pages) + wn_packed_masks_bytes(live) + entry.words * sizeof(uint32_t);

    entry.size = min(as_raw, min(as_lines, as_words));
    if (entry.size == as_raw) {
        entry.packing = WN_PACKING_RAW;
    } else {
        entry.packing = entry.size == as_lines ? WN_PACKING_LINES : WN_PACKING_WORDS;
        entry.pages = pages;
    }
}

WN_DEVICE void wn_body_put_words(uint32_t *words, uint4 quad)
{
    const uint32_t all[] = {quad.x, quad.y, quad.z, quad.w};

#pragma unroll
    for (uint32_t word : all) {
        if (word != 0) {
            *words++ = word;
        }
    }
}

/* Writes this thread's part of @page, for a chunk that is packed as lines or words. @body points
 * just after the maps. */
WN_DEVICE void wn_body_put(uint8_t *body, const wn_block_scan_t &scan, unsigned packing,
                           unsigned page, uint4 quad)
{
    unsigned cell = page * WN_WARPS + threadIdx.x / WN_WARP;
    unsigned lane = threadIdx.x % WN_WARP;
    unsigned live = scan.live[cell];

    if (live == 0) {
        return;
    }

    bool is_live = live >> lane / WN_LINE_QUADS & 1;
    unsigned line = scan.before[cell].lines + __popc(live & ((1 << lane / WN_LINE_QUADS) - 1));
    if (packing == WN_PACKING_LINES) {
        if (is_live) {
            uint2 *halves = (uint2 *)(body + line * WN_LINE_BYTES) + lane % WN_LINE_QUADS * 2;

            halves[0] = {quad.x, quad.y};
            halves[1] = {quad.z, quad.w};
        }
        return;
    }

    unsigned mask = wn_quad_mask(quad) << lane % WN_LINE_QUADS * WN_QUAD_WORDS;
    mask |= __shfl_xor_sync(WN_ALL_LANES, mask, 1);
    mask |= __shfl_xor_sync(WN_ALL_LANES, mask, 2);
    if (is_live && lane % WN_LINE_QUADS == 0) {
        ((uint16_t *)body)[line] = mask;
    }
    wn_body_put_words((uint32_t *)(body + wn_packed_masks_bytes(scan.before[WN_CELLS].lines)) +
                          scan.before[cell].words + wn_cell_words(quad, (1U << lane) - 1),
                      quad);
}

WN_DEVICE void wn_packed_write(uint8_t *data, const wn_block_scan_t &scan, const wn_entry_t &entry,
                               const uint4 (&quads)[WN_CHUNK_PAGES])
{
    __shared__ uint4 packed[WN_CHUNK_BYTES / WN_QUAD_BYTES];
    uint8_t *body = (uint8_t *)packed + wn_packed_maps_bytes(entry.pages);
    unsigned live = scan.before[WN_CELLS].lines;

    if (entry.packing == WN_PACKING_RAW) {
#pragma unroll
        for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
            wn_chunk_store(data, entry.size, page, quads[page]);
        }
        return;
    }
    if (threadIdx.x < WN_CHUNK_PAGES && entry.pages >> threadIdx.x & 1) {
        ((uint64_t *)packed)[__popc(entry.pages & ((1 << threadIdx.x) - 1))] =
            scan.maps[threadIdx.x];
    }
    if (threadIdx.x == 0 && entry.packing == WN_PACKING_WORDS && live % 2 != 0) {
        ((uint16_t *)body)[live] = 0;
    }
#pragma unroll
    for (unsigned page = 0; page < WN_CHUNK_PAGES; page++) {
        wn_body_put(body, scan, entry.packing, page, quads[page]);
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i * WN_QUAD_BYTES < entry.size; i += WN_JOB_THREADS) {
        ((uint4 *)data)[i] = packed[i];
    }
}

/* Reserves room in the batch for the packed chunk. Returns where its data goes, or NULL if the
 * batch is full. */
WN_DEVICE uint8_t *wn_packed_place(const wn_pack_job_t &job, wn_entry_t &entry)
{
    __shared__ unsigned offset;
    unsigned room = job.gap + (entry.size + WN_LINE_BYTES - 1) / WN_LINE_BYTES * WN_LINE_BYTES;

    if (threadIdx.x == 0) {
        offset = atomicAdd(&job.cursors[job.turn], room);
        if (job.totals != nullptr) {
            atomicAdd(&job.totals->words, entry.words);
            atomicAdd(&job.totals->bytes, room);
        }
    }
    __syncthreads();
    entry.offset = offset + job.gap;
    if (offset + room > job.capacity) {
        entry.state = WN_ENTRY_MISSING;
        return nullptr;
    }
    if (job.keep != nullptr && entry.size >= job.keep_bytes) {
        entry.state = WN_ENTRY_KEPT;
        return job.keep + entry.offset;
    }
    return job.batch.data + entry.offset;
}

/* Drops small values. Only the block's last thread ends up with the full count in entry.dropped,
 * and that is the thread that stores the entry. */
WN_DEVICE void wn_pack_drop(const wn_pack_job_t &job, uint4 (&quads)[WN_CHUNK_PAGES],
                            wn_entry_t &entry)
{
    unsigned own = wn_chunk_drop(job.buffer, quads);

    entry.dropped = wn_block_prefix(own) + own;
    if (threadIdx.x == WN_JOB_THREADS - 1 && job.totals != nullptr) {
        atomicAdd(&job.totals->dropped, entry.dropped);
    }
}

WN_DEVICE void wn_pack_chunk(const wn_pack_job_t &job)
{
    __shared__ wn_block_scan_t scan;
    wn_entry_t entry = {job.first_chunk + blockIdx.x};
    wn_extent_t extent = wn_extent_of(job.buffer, entry.chunk);
    uint4 quads[WN_CHUNK_PAGES];
    bool has_any = false;

    wn_chunk_load(job.buffer.source + extent.start, extent.bytes, quads);
#pragma unroll
    for (uint4 &quad : quads) {
        if (wn_quad_any(quad)) {
            quad = wn_quad_clean(job.buffer.type, quad);
        }
    }
    if (job.buffer.drop_limit != 0) {
        wn_pack_drop(job, quads, entry);
    }
#pragma unroll
    for (uint4 quad : quads) {
        has_any |= wn_quad_any(quad);
    }
    if (__syncthreads_or(has_any)) {
        wn_chunk_scan(scan, quads);
        wn_chunk_measure(scan, extent.bytes, entry);

        uint8_t *data = wn_packed_place(job, entry);
        if (data != nullptr) {
            wn_packed_write(data, scan, entry, quads);
        }
    }
    if (threadIdx.x == WN_JOB_THREADS - 1) {
        job.batch.entries[blockIdx.x] = entry;
    }
    if (threadIdx.x == 0 && blockIdx.x == 0) {
        job.cursors[!job.turn] = 0;
    }
}

#endif
