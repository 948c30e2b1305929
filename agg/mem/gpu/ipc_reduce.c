#include "agg/mem/gpu/ipc_reduce.h"

#define HALF_BYTES sizeof((wn_arena_t *)0)->half[0].data

static wn_batch_t arena_batch(wn_arena_t *arena, unsigned half)
{
    return (wn_batch_t){arena->half[half].entries, arena->half[half].data};
}

static wn_arena_t *run_arena(const wn_ipc_reduce_run_t *run)
{
    return run->reduce->arenas[run->reduce->position];
}

void wn_ipc_reduce_begin(wn_ipc_reduce_run_t *run, const wn_ipc_reduce_t *reduce,
                         wn_device_t *device, const wn_call_t *call, wn_job_totals_t *seen)
{
    *run = (wn_ipc_reduce_run_t){
        .reduce = reduce, .device = device, .part_chunks = WN_BATCH_CHUNKS, .seen = seen};
    wn_buffer_cut(&run->buffer, call, (wn_cut_t){1, WN_WIRE_CHUNK_MAX});
}

static void ipc_reduce_pack(const wn_ipc_reduce_run_t *run)
{
    wn_pack_job_t job = {.buffer = wn_job_buffer(&run->buffer),
                         .first_chunk = run->packed,
                         .capacity = HALF_BYTES,
                         .batch = arena_batch(run_arena(run), run->half),
                         .totals = &run_arena(run)->totals};

    run->device->ops->pack(run->device, &job, run->packing);
}

static void ipc_reduce_add(const wn_ipc_reduce_run_t *run)
{
    const wn_ipc_reduce_t *reduce = run->reduce;
    wn_add_job_t job = {.buffer = wn_job_buffer(&run->buffer),
                        .term_count = reduce->members,
                        .share = reduce->is_partial ? reduce->position : 0,
                        .shares = reduce->is_partial ? reduce->members : 1};

    for (unsigned i = 0; i < reduce->members; i++) {
        if (i != reduce->position) {
            job.terms[i] = arena_batch(reduce->arenas[i], !run->half);
        }
    }
    run->device->ops->add(run->device, &job, run->packed - run->added);
}

void wn_ipc_reduce_queue(wn_ipc_reduce_run_t *run)
{
    run->packing = WN_MIN(run->part_chunks, run->buffer.chunks - run->packed);
    if (run->reduce->members > 1 && run->added < run->packed) {
        ipc_reduce_add(run);
    }
    if (run->reduce->members > 1 && run->packing > 0) {
        ipc_reduce_pack(run);
    }
}

bool wn_ipc_reduce_has_fitted(wn_ipc_reduce_run_t *run)
{
    wn_job_totals_t before = *run->seen;

    if (run->reduce->members > 1 && run->packing > 0) {
        run->device->ops->copy(run->device, run->seen, &run_arena(run)->totals, sizeof before);
    }
    run->part =
        (wn_job_totals_t){run->seen->words - before.words, run->seen->dropped - before.dropped,
                          run->seen->bytes - before.bytes};
    return run->part.bytes <= HALF_BYTES || run->packing * run->buffer.chunk_bytes <= HALF_BYTES;
}

bool wn_ipc_reduce_advance(wn_ipc_reduce_run_t *run, bool have_all_fitted)
{
    run->added = run->packed;
    if (have_all_fitted) {
        run->packed += run->packing;
        run->half = !run->half;
        run->totals.words += run->part.words;
        run->totals.dropped += run->part.dropped;
        run->totals.bytes += run->part.bytes;
    } else {
        run->part_chunks = HALF_BYTES / run->buffer.chunk_bytes;
    }
    return run->added < run->buffer.chunks;
}
