#include "agg/coll/chunk_ring.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

static void ring_add_stage(wn_ring_t *ring, unsigned stage, unsigned size)
{
    ring->stage[stage].start = ring->inputs_per_slot;
    ring->stage[stage].size = size;
    ring->inputs_per_slot += size;
}

wn_status_t wn_ring_init(wn_ring_t *ring, const wn_schedule_t *schedule)
{
    unsigned top = schedule->tiers - 1;

    *ring = (wn_ring_t){0};
    for (unsigned tier = 0; tier < top; tier++) {
        ring_add_stage(ring, tier, schedule->tier[tier].size);
    }
    if (schedule->has_algo[WN_ALGO_TREE]) {
        ring_add_stage(ring, top, schedule->tier[top].size);
    }
    if (schedule->has_algo[WN_ALGO_DIRECT]) {
        ring_add_stage(ring, WN_STAGE_ACROSS, schedule->tier[top].size);
    }

    ring->slots = calloc(WN_RING_SLOTS, sizeof *ring->slots);
    ring->inputs = calloc(ring->inputs_per_slot + 1, WN_RING_SLOTS * sizeof *ring->inputs);
    if (ring->slots == NULL || ring->inputs == NULL) {
        wn_ring_cleanup(ring);
        return WN_ERR_NO_MEMORY;
    }
    return WN_OK;
}

void wn_ring_cleanup(wn_ring_t *ring)
{
    free(ring->slots);
    free(ring->inputs);
    *ring = (wn_ring_t){0};
}

bool wn_ring_put(wn_ring_t *ring, size_t chunk, unsigned stage, wn_recv_desc_t *desc,
                 const wn_packed_t *packed)
{
    unsigned position = desc->peer->neighbour.position;

    if (chunk - ring->base >= WN_RING_SLOTS || position >= ring->stage[stage].size) {
        return false;
    }

    wn_input_t *input = &wn_ring_inputs(ring, chunk, stage)[position];
    if (input->desc != NULL) {
        return false;
    }
    *input = (wn_input_t){desc, *packed};
    desc->references++;
    ring->reach = WN_MAX(ring->reach, chunk + 1);
    wn_ring_slot(ring, chunk)->arrived[stage]++;
    return true;
}

void wn_ring_drop(wn_ring_t *ring, size_t chunk, unsigned stage)
{
    uint8_t *arrived = &wn_ring_slot(ring, chunk)->arrived[stage];

    for (wn_input_t *input = wn_ring_inputs(ring, chunk, stage); *arrived > 0; input++) {
        if (input->desc != NULL) {
            wn_recv_desc_release(input->desc);
            input->desc = NULL;
            --*arrived;
        }
    }
}

/* Readies a slot for its next chunk. */
static void ring_clear(wn_ring_t *ring, size_t chunk)
{
    static const uint8_t none[WN_STAGE_COUNT];
    wn_slot_t *slot = wn_ring_slot(ring, chunk);

    for (unsigned stage = 0; memcmp(slot->arrived, none, sizeof none) != 0; stage++) {
        wn_ring_drop(ring, chunk, stage);
    }
    slot->is_finished = false;
}

void wn_ring_finish(wn_ring_t *ring, size_t chunk)
{
    wn_ring_slot(ring, chunk)->is_finished = true;
    while (wn_ring_slot(ring, ring->base)->is_finished) {
        ring_clear(ring, ring->base++);
    }
}

void wn_ring_drop_stage(wn_ring_t *ring, unsigned stage)
{
    for (size_t chunk = ring->base; chunk < ring->reach; chunk++) {
        wn_ring_drop(ring, chunk, stage);
    }
}

void wn_ring_list_finished(const wn_ring_t *ring, size_t chunks, wn_finished_t *finished)
{
    finished->base = ring->base;
    memset(finished->ahead, 0, sizeof finished->ahead);
    for (size_t i = 0; i < WN_RING_CHUNKS && ring->base + i < chunks; i++) {
        finished->ahead[i / 8] |= wn_ring_slot(ring, ring->base + i)->is_finished << i % 8;
    }
}

void wn_ring_reset(wn_ring_t *ring, size_t chunks)
{
    for (size_t chunk = ring->base; chunk < chunks && chunk < ring->base + WN_RING_SLOTS; chunk++) {
        ring_clear(ring, chunk);
    }
    ring->base = 0;
    ring->reach = 0;
}
