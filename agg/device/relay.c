#include "agg/device/relay.h"

static wn_batch_t arena_batch(wn_arena_t *arena, size_t part)
{
    return (wn_batch_t){arena->half[part % 2].entries, arena->half[part % 2].data};
}

static unsigned part_spans(const wn_buffer_t *buffer, size_t part)
{
    return WN_MIN(buffer->spans - part * WN_ARENA_SPANS, WN_ARENA_SPANS);
}

static void relay_pack(const wn_relay_t *relay, wn_device_t *device, const wn_buffer_t *buffer,
                       size_t part)
{
    wn_arena_t *own = relay->arenas[relay->position];
    wn_pack_job_t job = {.buffer = wn_job_buffer(buffer),
                         .first_span = part * WN_ARENA_SPANS,
                         .capacity = sizeof own->half[0].data,
                         .batch = arena_batch(own, part),
                         .totals = &own->totals};

    device->ops->pack(device, &job, part_spans(buffer, part));
}

static void relay_add(const wn_relay_t *relay, wn_device_t *device, const wn_buffer_t *buffer,
                      size_t part)
{
    wn_add_job_t job = {.buffer = wn_job_buffer(buffer),
                        .term_count = relay->members,
                        .share = relay->is_partial ? relay->position : 0,
                        .shares = relay->is_partial ? relay->members : 1};

    for (unsigned i = 0; i < relay->members; i++) {
        if (i != relay->position) {
            job.terms[i] = arena_batch(relay->arenas[i], part);
        }
    }
    device->ops->add(device, &job, part_spans(buffer, part));
}

void wn_relay_queue(const wn_relay_t *relay, wn_device_t *device, const wn_buffer_t *buffer,
                    size_t round)
{
    if (round > 0) {
        relay_add(relay, device, buffer, round - 1);
    }
    if (round + 1 < wn_relay_rounds(buffer)) {
        relay_pack(relay, device, buffer, round);
    }
}
