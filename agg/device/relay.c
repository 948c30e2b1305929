#include "agg/device/relay.h"

#define HALF_BYTES sizeof((wn_arena_t *)0)->half[0].data

static wn_batch_t arena_batch(wn_arena_t *arena, unsigned half)
{
    return (wn_batch_t){arena->half[half].entries, arena->half[half].data};
}

static wn_arena_t *run_arena(const wn_relay_run_t *run)
{
    return run->relay->arenas[run->relay->position];
}

void wn_relay_begin(wn_relay_run_t *run, const wn_relay_t *relay, wn_device_t *device,
                    const wn_call_t *call, wn_job_totals_t *seen)
{
    *run = (wn_relay_run_t){
        .relay = relay, .device = device, .part_spans = WN_BATCH_SPANS, .seen = seen};
    wn_buffer_cut(&run->buffer, call, (wn_cut_t){1, WN_WIRE_SPAN_MAX});
}

static void relay_pack(const wn_relay_run_t *run)
{
    wn_pack_job_t job = {.buffer = wn_job_buffer(&run->buffer),
                         .first_span = run->packed,
                         .capacity = HALF_BYTES,
                         .batch = arena_batch(run_arena(run), run->half),
                         .totals = &run_arena(run)->totals};

    run->device->ops->pack(run->device, &job, run->packing);
}

static void relay_add(const wn_relay_run_t *run)
{
    const wn_relay_t *relay = run->relay;
    wn_add_job_t job = {.buffer = wn_job_buffer(&run->buffer),
                        .term_count = relay->members,
                        .share = relay->is_partial ? relay->position : 0,
                        .shares = relay->is_partial ? relay->members : 1};

    for (unsigned i = 0; i < relay->members; i++) {
        if (i != relay->position) {
            job.terms[i] = arena_batch(relay->arenas[i], !run->half);
        }
    }
    run->device->ops->add(run->device, &job, run->packed - run->added);
}

void wn_relay_queue(wn_relay_run_t *run)
{
    run->packing = WN_MIN(run->part_spans, run->buffer.spans - run->packed);
    if (run->relay->members > 1 && run->added < run->packed) {
        relay_add(run);
    }
    if (run->relay->members > 1 && run->packing > 0) {
        relay_pack(run);
    }
}

bool wn_relay_has_fitted(wn_relay_run_t *run)
{
    wn_job_totals_t before = *run->seen;

    if (run->relay->members > 1 && run->packing > 0) {
        run->device->ops->copy(run->device, run->seen, &run_arena(run)->totals, sizeof before);
    }
    run->part =
        (wn_job_totals_t){run->seen->words - before.words, run->seen->dropped - before.dropped,
                          run->seen->bytes - before.bytes};
    return run->part.bytes <= HALF_BYTES || run->packing * run->buffer.span_bytes <= HALF_BYTES;
}

bool wn_relay_advance(wn_relay_run_t *run, bool have_all_fitted)
{
    run->added = run->packed;
    if (have_all_fitted) {
        run->packed += run->packing;
        run->half = !run->half;
        run->totals.words += run->part.words;
        run->totals.dropped += run->part.dropped;
        run->totals.bytes += run->part.bytes;
    } else {
        run->part_spans = HALF_BYTES / run->buffer.span_bytes;
    }
    return run->added < run->buffer.spans;
}
