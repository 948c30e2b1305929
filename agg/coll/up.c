#include "agg/coll/up.h"

#include "agg/coll/emit.h"
#include "agg/coll/zero_copy.h"
#include "base/assert.h"

/* Changes to the tree once the direct exchange has ended, and reads our input again from there. */
static void up_switch_if_due(wn_pipeline_t *pipeline)
{
    if (!wn_pipeline_may_switch(pipeline) || pipeline->added[0] != pipeline->algo_switch.end) {
        return;
    }

    wn_send_batch_t *batch = &pipeline->workspace->batches[wn_pipeline_route(pipeline, 0)->into[0]];

    if (batch->first_chunk >= pipeline->algo_switch.end) {
        wn_send_batch_discard(batch);
    }
    wn_debug("switching from direct exchange to the tree at chunk %zu of %zu",
             pipeline->algo_switch.end, pipeline->buffer.chunks);
    wn_ring_drop_stage(pipeline->ring, WN_STAGE_ACROSS);
    pipeline->algo = WN_ALGO_TREE;
    pipeline->read = pipeline->algo_switch.end;
    pipeline->workspace->activity++;
}

/* Puts the chunks of a run in the ring. The first is @packed, which has just been read. */
static bool up_enqueue_run(wn_pipeline_t *pipeline, wn_recv_desc_t *desc, size_t chunk,
                           wn_packed_t packed)
{
    const uint8_t *end = desc->packet->data + desc->packet->size;

    desc->offset = desc->packet->size;
    packed.packing = WN_PACKING_RAW;
    for (const uint8_t *data = packed.data; data < end; data += packed.size, chunk++) {
        packed.data = data;
        if (packed.size > end - data || !wn_pipeline_check(pipeline, chunk, &packed) ||
            !wn_ring_put(pipeline->ring, chunk, WN_STAGE_ACROSS, desc, &packed)) {
            return false;
        }
    }
    return true;
}

/* Puts the descriptor's next record in the ring. Returns false if it is malformed. */
static bool up_enqueue(wn_pipeline_t *pipeline, wn_recv_desc_t *desc, unsigned stage)
{
    wn_packed_t packed;
    size_t chunk;

    if (!wn_wire_read_record(desc->packet, &desc->offset, &chunk, &packed)) {
        return false;
    }
    if (packed.packing == WN_RECORD_RUN && stage == WN_STAGE_ACROSS) {
        return up_enqueue_run(pipeline, desc, chunk, packed);
    }
    return wn_pipeline_check(pipeline, chunk, &packed) &&
           (pipeline->schedule->has_input || (!wn_ring_slot(pipeline->ring, chunk)->is_finished &&
                                              wn_pipeline_route(pipeline, chunk)->height > 0)) &&
           wn_ring_put(pipeline->ring, chunk, stage, desc, &packed);
}

/* Returns false if the veto is malformed. */
static bool up_take_veto(wn_pipeline_t *pipeline, size_t chunk)
{
    wn_algo_switch_end_at(&pipeline->algo_switch, chunk);
    return wn_pipeline_may_switch(pipeline) && chunk >= pipeline->ring->base &&
           chunk < pipeline->buffer.chunks;
}

wn_status_t wn_up_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc)
{
    bool is_veto = desc->header.kind == WN_KIND_VETO;
    bool is_across = is_veto || desc->header.kind == WN_FLOW_ACROSS;
    bool is_surplus = is_across && pipeline->algo == WN_ALGO_TREE; /* sent before the switch */
    unsigned stage = is_across ? WN_STAGE_ACROSS : desc->peer->neighbour.tier;
    wn_status_t status = WN_OK;

    if (is_veto && !is_surplus && !up_take_veto(pipeline, desc->header.vetoed_chunk)) {
        status = wn_pipeline_malformed(desc);
    }
    while (!is_veto && !is_surplus && status == WN_OK && desc->offset < desc->packet->size) {
        status = up_enqueue(pipeline, desc, stage) ? WN_OK : wn_pipeline_malformed(desc);
    }
    wn_recv_desc_release(desc);
    return status;
}

/* Sends our contribution for @chunk to the rank that adds it, unless that is this rank. */
static wn_status_t up_send_input(wn_pipeline_t *pipeline, size_t chunk, const wn_packed_t *packed)
{
    uint16_t fanout = wn_pipeline_route(pipeline, chunk)->into[0];
    wn_mem_t *mem = pipeline->mem;
    bool is_lent = fanout != WN_NOWHERE && mem->ops->lends != NULL && mem->ops->lends(mem, chunk);

    wn_status_t status =
        wn_emit_reserve(pipeline, fanout, chunk, is_lent ? WN_SEND_BATCH_ALONE : packed->size);
    if (status != WN_OK) {
        return status;
    }
    pipeline->workspace->activity++;
    if (wn_pipeline_may_switch(pipeline) &&
        !wn_algo_switch_offer(&pipeline->algo_switch, packed->size,
                              (chunk + 1) * pipeline->buffer.chunk_bytes)) {
        wn_algo_switch_end_at(&pipeline->algo_switch, chunk);
        return wn_send_veto(pipeline->tx, &pipeline->schedule->fanouts[fanout], chunk);
    }
    if (is_lent) {
        wn_send_batch_attach(&pipeline->workspace->batches[fanout], chunk, packed,
                             mem->ops->lend(mem, chunk));
    } else {
        wn_emit(pipeline, fanout, chunk, packed);
    }
    if (!pipeline->schedule->has_input && wn_pipeline_route(pipeline, chunk)->height == 0) {
        wn_ring_finish(pipeline->ring, chunk);
    }
    pipeline->read++;
    return WN_OK;
}

static wn_status_t up_read_step(wn_pipeline_t *pipeline)
{
    size_t chunk = pipeline->read;
    wn_packed_t packed;

    wn_assert(chunk <= pipeline->ring->base + WN_RING_CHUNKS && chunk >= pipeline->ring->base,
              "read %zu, base %zu", chunk, pipeline->ring->base);
    if (chunk == pipeline->buffer.chunks || chunk == pipeline->ring->base + WN_RING_CHUNKS ||
        (wn_pipeline_may_switch(pipeline) &&
         !wn_algo_switch_may_offer(&pipeline->algo_switch, pipeline->schedule->tier[0].position,
                                   chunk))) {
        return WN_IN_PROGRESS;
    }
    if (pipeline->allows_zero_copy) {
        bool is_sent;
        wn_status_t status = wn_zero_copy_send(pipeline, &is_sent);

        if (is_sent) {
            return status;
        }
    }

    wn_status_t status = pipeline->mem->ops->read(pipeline->mem, chunk, &packed);
    return status == WN_OK ? up_send_input(pipeline, chunk, &packed) : status;
}

wn_status_t wn_up_read(wn_pipeline_t *pipeline)
{
    wn_status_t status = WN_OK;

    for (unsigned i = 0; i < pipeline->mem->burst && status == WN_OK; i++) {
        up_switch_if_due(pipeline);
        status = up_read_step(pipeline);
    }
    return status;
}

static bool up_adds_own_input(const wn_pipeline_t *pipeline, unsigned tier)
{
    return tier == 0 && pipeline->schedule->has_input;
}

/* Gives our input to a chunk that has been read, and brings it to the host if it is on a GPU. */
static wn_status_t up_own_input(wn_pipeline_t *pipeline, size_t chunk, wn_packed_t *packed)
{
    wn_mem_t *mem = pipeline->mem;
    wn_status_t status = mem->ops->read(mem, chunk, packed);

    if (status == WN_OK && wn_packed_is_on_gpu(packed) &&
        (status = mem->ops->fetch(mem, chunk)) == WN_OK) {
        status = mem->ops->read(mem, chunk, packed);
    }
    return status;
}

static wn_status_t up_add(wn_pipeline_t *pipeline, unsigned tier, const wn_input_t *inputs,
                          size_t chunk, uint16_t fanout)
{
    wn_tier_t group = pipeline->schedule->tier[tier];
    unsigned lines = wn_buffer_lines(&pipeline->buffer, chunk);
    wn_packed_t operands[WN_SUM_MAX_TERMS];
    const void *values = pipeline->workspace->scratch;
    wn_scan_t scan;

    for (unsigned i = 0; i < group.size; i++) {
        operands[i] = inputs[i].packed;
    }

    wn_status_t status = up_adds_own_input(pipeline, tier)
                             ? up_own_input(pipeline, chunk, &operands[group.position])
                             : WN_OK;
    if (status != WN_OK) {
        return status;
    }
    if (tier == pipeline->schedule->tiers - 1 && pipeline->mem->ops->add != NULL) {
        values = pipeline->mem->ops->add(pipeline->mem, chunk, operands, group.size, &scan);
    } else {
        pipeline->codec->sum(pipeline->buffer.type, operands, group.size, lines,
                             pipeline->workspace->scratch, &wn_lines_none, &scan);
    }

    wn_packed_t sum = wn_packed_view(pipeline->codec, values, &scan, lines);
    wn_emit(pipeline, fanout, chunk, &sum);
    if (wn_pipeline_may_switch(pipeline)) {
        wn_algo_switch_update(&pipeline->algo_switch, chunk, operands, sum.size);
    }
    return WN_OK;
}

/* Whether each sum is our input and one other packed chunk, and goes no further. */
static bool up_can_add_on_gpu(const wn_pipeline_t *pipeline, size_t chunk)
{
    return pipeline->mem->ops->add_to_input != NULL && pipeline->schedule->tiers == 1 &&
           pipeline->schedule->tier[0].size == 2 && !pipeline->may_switch &&
           wn_buffer_keeps(&pipeline->buffer, chunk) == WN_KEEPS_ALL;
}

/* In a direct exchange, only the members of the top group that lead to a recipient add. */
static bool up_is_left_to_others(const wn_pipeline_t *pipeline, unsigned tier, size_t chunk)
{
    return pipeline->algo == WN_ALGO_DIRECT && tier == pipeline->schedule->tiers - 1 &&
           !wn_emit_is_wanted(pipeline, chunk, (int)tier, pipeline->schedule->tier[tier].position);
}

/* Adds a chunk whose operands have all arrived on @stage. */
static wn_status_t up_add_stage(wn_pipeline_t *pipeline, unsigned tier, unsigned stage,
                                size_t chunk)
{
    const wn_input_t *inputs = wn_ring_inputs(pipeline->ring, chunk, stage);
    const wn_route_t *route = wn_pipeline_route(pipeline, chunk);
    bool is_top = tier == pipeline->schedule->tiers - 1;
    uint16_t fanout = is_top ? route->down : route->into[tier + 1];
    wn_mem_t *mem = pipeline->mem;

    wn_status_t status = wn_emit_reserve(pipeline, fanout, chunk, pipeline->buffer.chunk_bytes);
    if (status == WN_OK && is_top) {
        status = mem->ops->reserve(mem);
    }
    if (status == WN_OK && up_is_left_to_others(pipeline, tier, chunk)) {
        wn_emit(pipeline, fanout, chunk, &(wn_packed_t){.packing = WN_PACKING_EMPTY});
    } else if (status == WN_OK && up_can_add_on_gpu(pipeline, chunk)) {
        mem->ops->add_to_input(mem, chunk, &inputs[!pipeline->schedule->tier[0].position].packed);
    } else if (status == WN_OK) {
        status = up_add(pipeline, tier, inputs, chunk, fanout);
    }
    if (status != WN_OK) {
        return status;
    }
    wn_ring_drop(pipeline->ring, chunk, stage);
    if (is_top) {
        wn_ring_finish(pipeline->ring, chunk);
    }
    pipeline->added[tier]++;
    pipeline->workspace->activity++;
    return WN_OK;
}

static wn_status_t up_add_step(wn_pipeline_t *pipeline, unsigned tier)
{
    size_t chunk = pipeline->added[tier];

    wn_assert(chunk <= pipeline->read, "tier %u is at %zu, read %zu", tier, chunk, pipeline->read);
    up_switch_if_due(pipeline);
    while (chunk < pipeline->read && wn_pipeline_route(pipeline, chunk)->height <= tier) {
        pipeline->added[tier] = ++chunk;
    }

    bool is_top = tier == pipeline->schedule->tiers - 1;
    unsigned stage = is_top && pipeline->algo == WN_ALGO_DIRECT ? WN_STAGE_ACROSS : tier;
    unsigned expected = pipeline->schedule->tier[tier].size - up_adds_own_input(pipeline, tier);
    if (chunk == pipeline->read || wn_ring_slot(pipeline->ring, chunk)->arrived[stage] < expected ||
        !wn_zero_copy_is_done(pipeline, chunk)) {
        return WN_IN_PROGRESS;
    }
    return up_add_stage(pipeline, tier, stage, chunk);
}

wn_status_t wn_up_add(wn_pipeline_t *pipeline)
{
    for (unsigned tier = 0; tier < pipeline->schedule->tiers; tier++) {
        wn_status_t status;

        while ((status = up_add_step(pipeline, tier)) == WN_OK) {
        }
        if (status != WN_IN_PROGRESS) {
            return status;
        }
    }
    return WN_OK;
}
