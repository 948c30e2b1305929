/* Emulates Winnow's kernels with the host's codec, as cuda/job.h specifies them. */
#include "mpi_tests/cuda/driver/driver.h"

#include <stdlib.h>
#include <string.h>

struct CUmod_st {
    CUcontext context;
    struct CUfunc_st {
        CUmodule module;
        wn_type_t type;
    } pack, add[WN_TYPE_COUNT];
};

/* A chunk of the buffer, padded to whole lines. */
typedef struct {
    size_t start;
    size_t size;
    unsigned lines;
    wn_scan_t scan;
    uint32_t dropped;
    uint8_t values[WN_CHUNK_BYTES];
} chunk_t;

static void chunk_find(chunk_t *chunk, const wn_job_buffer_t *buffer, size_t index)
{
    size_t whole = buffer->bytes / WN_LINE_BYTES * WN_LINE_BYTES;
    size_t whole_chunks = wn_div_up(whole, buffer->chunk_bytes);

    emu_require(index < whole_chunks + (whole < buffer->bytes), "a chunk lies beyond the buffer");
    chunk->start = index < whole_chunks ? index * buffer->chunk_bytes : whole;
    chunk->size = index < whole_chunks ? WN_MIN(buffer->chunk_bytes, whole - chunk->start)
                                       : buffer->bytes - whole;
    chunk->lines = wn_div_up(chunk->size, WN_LINE_BYTES);
}

static void chunk_load(chunk_t *chunk, CUcontext context, const wn_job_buffer_t *buffer)
{
    memset(chunk->values, 0, WN_LINE_BYTES);
    memcpy(chunk->values, emu_reach(context, buffer->source + chunk->start, chunk->size),
           chunk->size);
    wn_codec_at(0)->scan(buffer->type, chunk->values, chunk->lines, &chunk->scan);
    chunk->dropped =
        wn_codec_at(0)->drop(buffer->type, chunk->values, buffer->drop_limit, &chunk->scan);
}

/* Returns where the data of @entry goes, or NULL if it has none or there is no room. */
static void *pack_place(CUcontext context, const wn_pack_job_t *job, wn_entry_t *entry)
{
    uint32_t *cursor = emu_reach(context, &job->cursors[job->turn], sizeof *cursor);
    size_t room = wn_round_up(entry->size, WN_LINE_BYTES);

    if (room == 0) {
        return NULL;
    }
    entry->offset = *cursor + job->gap;
    *cursor += job->gap + room;
    if (*cursor > job->capacity) {
        entry->state = WN_ENTRY_MISSING;
        return NULL;
    }

    bool is_kept = job->keep != NULL && entry->size >= job->keep_bytes;
    entry->state = is_kept ? WN_ENTRY_KEPT : WN_ENTRY_STORED;
    return emu_reach(context, (is_kept ? job->keep : job->batch.data) + entry->offset, room);
}

static void pack_block(CUcontext context, const wn_pack_job_t *job, unsigned block)
{
    wn_entry_t *entry = emu_reach(context, &job->batch.entries[block], sizeof *entry);
    const wn_codec_t *codec = wn_codec_at(0);
    chunk_t chunk;

    chunk_find(&chunk, &job->buffer, job->first_chunk + block);
    chunk_load(&chunk, context, &job->buffer);

    wn_packed_t packed = codec->measure(&chunk.scan, chunk.lines);
    *entry = (wn_entry_t){.chunk = job->first_chunk + block,
                          .size = packed.size,
                          .words = chunk.scan.words,
                          .dropped = chunk.dropped,
                          .packing = packed.packing,
                          .pages = packed.pages};

    void *data = pack_place(context, job, entry);
    if (data != NULL) {
        codec->pack(job->buffer.type, chunk.values, chunk.lines, &chunk.scan, &packed, data);
    }
    if (job->totals != NULL) {
        wn_job_totals_t *totals = emu_reach(context, job->totals, sizeof *totals);

        totals->words += entry->words;
        totals->dropped += entry->dropped;
        totals->bytes += wn_round_up(entry->size, WN_LINE_BYTES);
    }
}

/* As on a GPU, the blocks run only roughly in order: they are shuffled within each wave. Every
 * other launch is a single wave, so that even the first chunk may find the batch full. */
static void run_pack(const emu_work_t *work)
{
    enum { WAVE = 64, STRIDE = 1000003 /* a prime, so it reaches all of a wave */ };
    const wn_pack_job_t *job = &work->kernel.pack;
    size_t blocks = work->kernel.blocks;
    size_t wave = job->turn ? blocks : WAVE;

    for (size_t i = 0; i < blocks; i++) {
        size_t first = i / wave * wave;

        pack_block(work->context, job, first + (i + 1) * STRIDE % WN_MIN(wave, blocks - first));
    }
    *(uint32_t *)emu_reach(work->context, &job->cursors[!job->turn], sizeof(uint32_t)) = 0;
}

static wn_entry_t add_entry(CUcontext context, const wn_batch_t *term, unsigned block)
{
    return *(wn_entry_t *)emu_reach(context, &term->entries[block], sizeof(wn_entry_t));
}

static wn_packed_t add_packed(CUcontext context, const wn_batch_t *term, wn_entry_t entry,
                              unsigned lines)
{
    wn_packed_t packed = {.size = entry.size, .packing = entry.packing, .pages = entry.pages};

    packed.data = emu_reach(context, term->data + entry.offset, entry.size);
    emu_require(entry.state == WN_ENTRY_STORED && entry.offset % WN_LINE_BYTES == 0 &&
                    wn_codec_at(0)->check(&packed, lines),
                "a term's packed chunk is malformed");
    return packed;
}

static void add_block(CUcontext context, const wn_add_job_t *job, unsigned block)
{
    size_t index = add_entry(context, &job->terms[job->terms[0].entries == NULL], block).chunk;
    unsigned count = index % job->shares == job->share ? job->term_count : 0;
    wn_packed_t operands[WN_JOB_TERMS_MAX];
    uint8_t sum[WN_CHUNK_BYTES] = {0};
    wn_scan_t scan;
    chunk_t chunk;

    chunk_find(&chunk, &job->buffer, index);
    for (unsigned i = 0; i < count; i++) {
        if (job->terms[i].entries == NULL) {
            chunk_load(&chunk, context, &job->buffer);
            operands[i] = wn_packed_view(wn_codec_at(0), chunk.values, &chunk.scan, chunk.lines);
        } else {
            wn_entry_t entry = add_entry(context, &job->terms[i], block);

            emu_require(entry.chunk == index, "the terms of a block name different chunks");
            operands[i] = add_packed(context, &job->terms[i], entry, chunk.lines);
        }
    }
    if (count > 0) {
        wn_codec_at(0)->sum(job->buffer.type, operands, count, chunk.lines, sum, &wn_lines_none,
                            &scan);
    }
    memcpy(emu_reach(context, job->buffer.target + chunk.start, chunk.size), sum, chunk.size);
}

static void run_add(const emu_work_t *work)
{
    for (unsigned block = work->kernel.blocks; block-- > 0;) {
        add_block(work->context, &work->kernel.add, block);
    }
}

CUresult cuModuleLoadData(CUmodule *module, WN_UNUSED const void *image)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    *module = emu_allocate(sizeof **module);
    (*module)->context = emu_current();
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    free(hmod);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    static const char add[] = "wn_add_";

    if (strcmp(name, "wn_pack") == 0) {
        *hfunc = &hmod->pack;
        hmod->pack.module = hmod;
        return CUDA_SUCCESS;
    }
    for (wn_type_t type = 0; type < WN_TYPE_COUNT && strncmp(name, add, strlen(add)) == 0; type++) {
        if (strcmp(name + strlen(add), wn_type_name(type)) == 0) {
            *hfunc = &hmod->add[type];
            hmod->add[type] = (struct CUfunc_st){hmod, type};
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        WN_UNUSED unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        WN_UNUSED void **extra)
{
    emu_work_t work = {.kernel.blocks = gridDimX};

    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    emu_require(f->module->context == emu_current(), "a kernel's context must be current");
    emu_require(gridDimX > 0 && blockDimX == WN_JOB_THREADS &&
                    gridDimY * gridDimZ * blockDimY * blockDimZ == 1,
                "a launch has the wrong shape");
    if (f == &f->module->pack) {
        work.run = run_pack;
        work.kernel.pack = *(wn_pack_job_t *)kernelParams[0];
    } else {
        work.run = run_add;
        work.kernel.add = *(wn_add_job_t *)kernelParams[0];
        emu_require(work.kernel.add.buffer.type == f->type, "a kernel is for another type");
    }
    emu_stream_queue(hStream, work);
    return CUDA_SUCCESS;
}
