#include "agg/coll/pipeline.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE_MIN = 16,
    PATIENCE_MAX = WN_RING_CHUNKS / 4,
    CHUNKS_TO_STREAM = 32, /* a shorter call would wait for the memory */
};

wn_status_t wn_pipeline_init(wn_pipeline_t *pipeline, const wn_schedule_t *schedule,
                             const wn_codec_t *codec, wn_peers_t *peers)
{
    *pipeline = (wn_pipeline_t){.schedule = schedule, .codec = codec, .peers = peers};
    pipeline->batches = calloc(schedule->fanout_count + 1, sizeof *pipeline->batches);
    pipeline->scratch = aligned_alloc(WN_LINE_BYTES, WN_CHUNK_BYTES);
    if (pipeline->batches == NULL || pipeline->scratch == NULL ||
        wn_ring_init(&pipeline->ring, schedule) != WN_OK ||
        wn_host_mem_init(&pipeline->host_mem, codec, schedule->is_on_one_host) != WN_OK) {
        wn_pipeline_cleanup(pipeline);
        return WN_ERR_NO_MEMORY;
    }
    for (size_t i = 0; i < schedule->fanout_count; i++) {
        pipeline->batches[i].fanout = &schedule->fanouts[i];
    }
    return WN_OK;
}

void wn_pipeline_cleanup(wn_pipeline_t *pipeline)
{
    wn_pipeline_end(pipeline);
    wn_host_mem_cleanup(&pipeline->host_mem);
    wn_ring_cleanup(&pipeline->ring);
    free(pipeline->scratch);
    free(pipeline->batches);
    *pipeline = (wn_pipeline_t){0};
}

void wn_pipeline_begin(wn_pipeline_t *pipeline, const wn_call_t *call)
{
    pipeline->table = wn_schedule_table(pipeline->schedule, call);
    wn_buffer_cut(&pipeline->buffer, call, pipeline->table->cut);
    pipeline->mem = call->mem != NULL ? call->mem : &pipeline->host_mem.super;
    pipeline->mem->ops->begin(pipeline->mem, &pipeline->buffer, call);
    pipeline->is_streaming = pipeline->schedule->is_on_one_host &&
                             pipeline->buffer.chunks >= CHUNKS_TO_STREAM &&
                             wn_codec_streaming_pays();
    pipeline->algo = pipeline->table->algo;
    wn_algo_switch_begin(&pipeline->algo_switch, pipeline->schedule->tier[0].size);
    pipeline->read = 0;
    memset(pipeline->added, 0, sizeof pipeline->added);
}

void wn_pipeline_skip_to(wn_pipeline_t *pipeline, size_t chunk)
{
    pipeline->read = WN_MIN(chunk, pipeline->buffer.chunks);
    pipeline->added[0] = pipeline->read;
    pipeline->ring.base = pipeline->read;
}

void wn_pipeline_end(wn_pipeline_t *pipeline)
{
    wn_mem_t *mem = pipeline->mem;

    if (mem == NULL) {
        return;
    }
    mem->ops->end(mem);
    pipeline->input_stats = mem->input_stats;
    pipeline->mem = NULL;
    pipeline->finished.cut = pipeline->table->cut;
    wn_ring_list_finished(&pipeline->ring, pipeline->buffer.chunks, &pipeline->finished);
    wn_ring_reset(&pipeline->ring, pipeline->buffer.chunks);
    for (size_t i = 0; i < pipeline->schedule->fanout_count; i++) {
        wn_send_batch_discard(&pipeline->batches[i]);
    }
    for (size_t i = 0; i < pipeline->peers->count; i++) {
        for (wn_node_t *node; (node = wn_queue_pop(&pipeline->peers->peer[i].results)) != NULL;) {
            wn_recv_desc_release((wn_recv_desc_t *)node);
        }
    }
}

static const wn_route_t *pipeline_route(const wn_pipeline_t *pipeline, size_t chunk)
{
    return wn_schedule_route(pipeline->schedule, pipeline->table, pipeline->algo, chunk);
}

static bool pipeline_may_switch(const wn_pipeline_t *pipeline)
{
    return pipeline->table->may_switch && pipeline->algo == WN_ALGO_DIRECT;
}

/* Goes over to the tree pipeline, which takes up our input again where the exchange ended. */
static void pipeline_switch_to_tree(wn_pipeline_t *pipeline)
{
    wn_send_batch_t *batch = &pipeline->batches[pipeline_route(pipeline, 0)->into[0]];

    if (batch->first_chunk > pipeline->algo_switch.end) {
        wn_send_batch_discard(batch);
    }
    wn_ring_drop_stage(&pipeline->ring, WN_STAGE_ACROSS);
    pipeline->algo = WN_ALGO_TREE;
    pipeline->read = pipeline->algo_switch.end;
    pipeline->steps++;
}

static wn_status_t pipeline_reserve(wn_pipeline_t *pipeline, uint16_t fanout, size_t size)
{
    return fanout == WN_NOWHERE
               ? WN_OK
               : wn_send_batch_reserve(&pipeline->batches[fanout], pipeline->peers, size);
}

/* Puts @packed in room that was reserved, packing it if it is a view. */
static void pipeline_emit(wn_pipeline_t *pipeline, uint16_t fanout, size_t chunk,
                          const wn_packed_t *packed)
{
    if (fanout == WN_NOWHERE) {
        return;
    }

    wn_send_batch_t *batch = &pipeline->batches[fanout];
    if (packed->packing == WN_PACKING_VIEW) {
        unsigned lines = wn_buffer_lines(&pipeline->buffer, chunk);
        wn_packed_t measured = pipeline->codec->measure(packed->scan, lines);
        void *body = wn_send_batch_append(batch, chunk, &measured);

        if (pipeline->is_streaming) {
            pipeline->codec->stream(pipeline->buffer.type, packed->data, lines, packed->scan,
                                    &measured, body);
        } else {
            pipeline->codec->pack(pipeline->buffer.type, packed->data, lines, packed->scan,
                                  &measured, body);
        }
    } else {
        memcpy(wn_send_batch_append(batch, chunk, packed), packed->data, packed->size);
    }
}

static wn_status_t malformed(const wn_recv_desc_t *desc)
{
    wn_error("rank %d sent a malformed record in call %u", desc->peer->neighbour.rank,
             desc->header.sequence);
    return desc->peer->is_aggregator ? WN_ERR_AGGREGATOR : WN_ERR_PROTOCOL;
}

static bool pipeline_check(const wn_pipeline_t *pipeline, size_t chunk, const wn_packed_t *packed)
{
    return chunk < pipeline->buffer.chunks &&
           pipeline->codec->check(packed, wn_buffer_lines(&pipeline->buffer, chunk));
}

/* False if the descriptor's next record is malformed. */
static bool pipeline_enqueue(wn_pipeline_t *pipeline, wn_recv_desc_t *desc, unsigned stage)
{
    wn_packed_t packed;
    size_t chunk;

    if (!wn_wire_read_record(desc->packet, &desc->offset, &chunk, &packed)) {
        return false;
    }
    if (packed.packing == WN_RECORD_VETO) {
        wn_algo_switch_end_at(&pipeline->algo_switch, chunk);
        return pipeline_may_switch(pipeline) && packed.size == 0 && chunk >= pipeline->ring.base &&
               chunk < pipeline->buffer.chunks;
    }
    return pipeline_check(pipeline, chunk, &packed) &&
           (pipeline->schedule->has_input || (!wn_ring_slot(&pipeline->ring, chunk)->is_finished &&
                                              pipeline_route(pipeline, chunk)->height > 0)) &&
           wn_ring_put(&pipeline->ring, chunk, stage, desc, &packed);
}

wn_status_t wn_pipeline_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc)
{
    bool is_across = desc->header.kind == WN_FLOW_ACROSS;
    bool is_moot = is_across && pipeline->algo == WN_ALGO_TREE;
    wn_status_t status = WN_OK;

    pipeline->steps++;
    if (desc->header.kind == WN_FLOW_DOWN) {
        wn_queue_push(&desc->peer->results, &desc->node);
        return WN_OK;
    }
    while (!is_moot && status == WN_OK && desc->offset < desc->packet->size) {
        if (!pipeline_enqueue(pipeline, desc,
                              is_across ? WN_STAGE_ACROSS : desc->peer->neighbour.tier)) {
            status = malformed(desc);
        }
    }
    wn_recv_desc_release(desc);
    return status;
}

/* Each step below handles one chunk. It gives WN_IN_PROGRESS when it has to wait. */

static wn_status_t pipeline_offer(wn_pipeline_t *pipeline, size_t chunk, const wn_packed_t *packed)
{
    uint16_t fanout = pipeline_route(pipeline, chunk)->into[0];
    wn_mem_t *mem = pipeline->mem;
    bool is_lent = fanout != WN_NOWHERE && mem->ops->lends != NULL && mem->ops->lends(mem, chunk);

    wn_status_t status =
        pipeline_reserve(pipeline, fanout, is_lent ? WN_SEND_BATCH_ALONE : packed->size);
    if (status != WN_OK) {
        return status;
    }
    pipeline->steps++;
    if (pipeline_may_switch(pipeline) &&
        !wn_algo_switch_offer(&pipeline->algo_switch, packed->size,
                              (chunk + 1) * pipeline->buffer.chunk_bytes)) {
        wn_send_batch_append(&pipeline->batches[fanout], chunk,
                             &(wn_packed_t){.packing = WN_RECORD_VETO});
        wn_algo_switch_end_at(&pipeline->algo_switch, chunk);
        return WN_OK;
    }
    if (is_lent) {
        wn_send_batch_attach(&pipeline->batches[fanout], chunk, packed, mem->ops->lend(mem, chunk));
    } else {
        pipeline_emit(pipeline, fanout, chunk, packed);
    }
    if (!pipeline->schedule->has_input && pipeline_route(pipeline, chunk)->height == 0) {
        wn_ring_finish(&pipeline->ring, chunk);
    }
    pipeline->read++;
    return WN_OK;
}

static wn_status_t pipeline_read_step(wn_pipeline_t *pipeline)
{
    size_t chunk = pipeline->read;
    wn_packed_t packed;

    if (chunk == pipeline->buffer.chunks || chunk == pipeline->ring.base + WN_RING_CHUNKS ||
        (pipeline_may_switch(pipeline) &&
         !wn_algo_switch_may_offer(&pipeline->algo_switch, pipeline->schedule->tier[0].position,
                                   chunk))) {
        return WN_IN_PROGRESS;
    }

    wn_status_t status = pipeline->mem->ops->read(pipeline->mem, chunk, &packed);
    return status == WN_OK ? pipeline_offer(pipeline, chunk, &packed) : status;
}

static bool pipeline_has_term(const wn_pipeline_t *pipeline, unsigned tier)
{
    return tier == 0 && pipeline->schedule->has_input;
}

/* Our input to a chunk that has been read, in host memory. */
static wn_status_t pipeline_own_term(wn_pipeline_t *pipeline, size_t chunk, wn_packed_t *packed)
{
    wn_mem_t *mem = pipeline->mem;
    wn_status_t status = mem->ops->read(mem, chunk, packed);

    if (status == WN_OK && wn_packed_is_kept(packed) &&
        (status = mem->ops->fetch(mem, chunk)) == WN_OK) {
        status = mem->ops->read(mem, chunk, packed);
    }
    return status;
}

static wn_status_t pipeline_add(wn_pipeline_t *pipeline, unsigned tier, const wn_input_t *inputs,
                                size_t chunk, uint16_t fanout)
{
    wn_tier_t group = pipeline->schedule->tier[tier];
    unsigned lines = wn_buffer_lines(&pipeline->buffer, chunk);
    wn_packed_t operands[WN_SUM_MAX_TERMS];
    const void *values = pipeline->scratch;
    wn_scan_t scan;

    for (unsigned i = 0; i < group.size; i++) {
        operands[i] = inputs[i].packed;
    }

    wn_status_t status = pipeline_has_term(pipeline, tier)
                             ? pipeline_own_term(pipeline, chunk, &operands[group.position])
                             : WN_OK;
    if (status != WN_OK) {
        return status;
    }
    if (tier == pipeline->schedule->tiers - 1 && pipeline->mem->ops->add != NULL) {
        values = pipeline->mem->ops->add(pipeline->mem, chunk, operands, group.size, &scan);
    } else {
        pipeline->codec->sum(pipeline->buffer.type, operands, group.size, lines, pipeline->scratch,
                             &wn_lines_none, &scan);
    }

    wn_packed_t sum = wn_packed_view(pipeline->codec, values, &scan, lines);
    pipeline_emit(pipeline, fanout, chunk, &sum);
    if (pipeline_may_switch(pipeline)) {
        wn_algo_switch_judge(&pipeline->algo_switch, chunk, operands, sum.size);
    }
    return WN_OK;
}

/* Whether each sum is our input and one other packed chunk, and goes no further. */
static bool pipeline_can_join(const wn_pipeline_t *pipeline)
{
    return pipeline->mem->ops->join != NULL && pipeline->schedule->tiers == 1 &&
           pipeline->schedule->tier[0].size == 2 && !pipeline->table->may_switch;
}

/* Adds a chunk whose packed chunks are all on @stage. */
static wn_status_t pipeline_add_stage(wn_pipeline_t *pipeline, unsigned tier, unsigned stage,
                                      size_t chunk)
{
    const wn_input_t *inputs = wn_ring_inputs(&pipeline->ring, chunk, stage);
    const wn_route_t *route = pipeline_route(pipeline, chunk);
    bool is_top = tier == pipeline->schedule->tiers - 1;
    uint16_t fanout = is_top ? route->down : route->into[tier + 1];
    wn_mem_t *mem = pipeline->mem;

    wn_status_t status = pipeline_reserve(pipeline, fanout, pipeline->buffer.chunk_bytes);
    if (status == WN_OK && is_top) {
        status = mem->ops->reserve(mem);
    }
    if (status == WN_OK && pipeline_can_join(pipeline)) {
        mem->ops->join(mem, chunk, &inputs[!pipeline->schedule->tier[0].position].packed);
    } else if (status == WN_OK) {
        status = pipeline_add(pipeline, tier, inputs, chunk, fanout);
    }
    if (status != WN_OK) {
        return status;
    }
    wn_ring_drop(&pipeline->ring, chunk, stage);
    if (is_top) {
        wn_ring_finish(&pipeline->ring, chunk);
    }
    pipeline->added[tier]++;
    pipeline->steps++;
    return WN_OK;
}

static wn_status_t pipeline_add_step(wn_pipeline_t *pipeline, unsigned tier)
{
    size_t chunk = pipeline->added[tier];

    if (pipeline_may_switch(pipeline) && chunk == pipeline->algo_switch.end) {
        pipeline_switch_to_tree(pipeline);
    }
    while (chunk < pipeline->read && pipeline_route(pipeline, chunk)->height <= tier) {
        pipeline->added[tier] = ++chunk;
    }

    bool is_top = tier == pipeline->schedule->tiers - 1;
    unsigned stage = is_top && pipeline->algo == WN_ALGO_DIRECT ? WN_STAGE_ACROSS : tier;
    unsigned expected = pipeline->schedule->tier[tier].size - pipeline_has_term(pipeline, tier);
    if (chunk == pipeline->read ||
        wn_ring_slot(&pipeline->ring, chunk)->arrived[stage] < expected) {
        return WN_IN_PROGRESS;
    }
    return pipeline_add_stage(pipeline, tier, stage, chunk);
}

/* Stores the next whole sum that came over @peer, and passes it to our children. */
static wn_status_t pipeline_store_step(wn_pipeline_t *pipeline, wn_peer_t *peer)
{
    wn_recv_desc_t *desc = (wn_recv_desc_t *)peer->results.head;
    wn_packed_t packed;
    size_t chunk;

    if (desc == NULL) {
        return WN_IN_PROGRESS;
    }

    size_t next = desc->offset;
    if (!wn_wire_read_record(desc->packet, &next, &chunk, &packed) ||
        !pipeline_check(pipeline, chunk, &packed) || chunk < pipeline->ring.base ||
        chunk >= pipeline->read || wn_ring_slot(&pipeline->ring, chunk)->is_finished ||
        pipeline_route(pipeline, chunk)->height == pipeline->schedule->tiers) {
        return malformed(desc);
    }

    uint16_t fanout = pipeline_route(pipeline, chunk)->down;
    wn_status_t status = pipeline_reserve(pipeline, fanout, packed.size);
    if (status == WN_OK) {
        status = pipeline->mem->ops->reserve(pipeline->mem);
    }
    if (status != WN_OK) {
        return status;
    }
    pipeline_emit(pipeline, fanout, chunk, &packed);
    pipeline->mem->ops->store(pipeline->mem, chunk, &packed);
    wn_ring_finish(&pipeline->ring, chunk);
    pipeline->steps++;

    desc->offset = next;
    if (next == desc->packet->size) {
        wn_recv_desc_release((wn_recv_desc_t *)wn_queue_pop(&peer->results));
    }
    return WN_OK;
}

/* Whether a packet has waited long enough for more packed chunks, counted in chunks that we have
 * read. A message costs as much time as reading ten, so most of a sparse call goes in a few large
 * instalments. The first are smaller, to start the wire, and so are the last, to end soon after the
 * reading does. */
static bool pipeline_is_due(const wn_pipeline_t *pipeline, const wn_send_batch_t *batch)
{
    size_t chunks = pipeline->buffer.chunks;
    size_t from_edge = WN_MIN(batch->first_chunk, (chunks - batch->first_chunk) / 2);
    size_t patience = chunks / 16 + from_edge / 2;

    if (batch->fanout->flow == WN_FLOW_ACROSS && pipeline->algo_switch.end != SIZE_MAX) {
        return true;
    }
    patience = WN_MIN(WN_MAX(patience, PATIENCE_MIN), PATIENCE_MAX);
    return pipeline->read >= batch->first_chunk + patience;
}

/* Sends the packets that are full or have waited long enough; all of them, if nothing more can be
 * read for now. WN_OK if none is left. */
static wn_status_t pipeline_flush(wn_pipeline_t *pipeline, bool all)
{
    wn_status_t result = WN_OK;

    for (size_t i = 0; i < pipeline->schedule->fanout_count; i++) {
        wn_send_batch_t *batch = &pipeline->batches[i];
        wn_status_t status = WN_IN_PROGRESS;

        if (wn_send_batch_is_empty(batch)) {
            continue;
        }
        if (all || wn_send_batch_is_full(batch) || pipeline_is_due(pipeline, batch)) {
            status = wn_send_batch_flush(batch, pipeline->peers);
        }
        if (status == WN_OK) {
            pipeline->steps++;
        } else if (status == WN_IN_PROGRESS) {
            result = status;
        } else {
            return status;
        }
    }
    return result;
}

/* Works off all that has arrived. WN_IN_PROGRESS unless something fails. */
static wn_status_t pipeline_drain(wn_pipeline_t *pipeline)
{
    wn_status_t status = WN_IN_PROGRESS;

    for (unsigned tier = 0; tier < pipeline->schedule->tiers && status == WN_IN_PROGRESS; tier++) {
        do {
            status = pipeline_add_step(pipeline, tier);
        } while (status == WN_OK);
    }
    for (size_t i = 0; i < pipeline->peers->count && status == WN_IN_PROGRESS; i++) {
        do {
            status = pipeline_store_step(pipeline, &pipeline->peers->peer[i]);
        } while (status == WN_OK);
    }
    return status;
}

wn_status_t wn_pipeline_read(wn_pipeline_t *pipeline)
{
    wn_status_t status = WN_OK;

    for (unsigned i = 0; i < pipeline->mem->burst && status == WN_OK; i++) {
        status = pipeline_read_step(pipeline);
    }
    return status;
}

wn_status_t wn_pipeline_progress(wn_pipeline_t *pipeline)
{
    wn_mem_t *mem = pipeline->mem;
    uint64_t steps = pipeline->steps;
    wn_status_t status = wn_pipeline_read(pipeline);

    bool is_stalled = status == WN_IN_PROGRESS;
    if (status == WN_OK || is_stalled) {
        status = pipeline_drain(pipeline);
    }
    if (status == WN_IN_PROGRESS) {
        status = pipeline_flush(pipeline, is_stalled);
    }
    if (status != WN_OK && status != WN_IN_PROGRESS) {
        return status;
    }

    wn_status_t mem_status = mem->ops->progress(mem, pipeline->ring.base, pipeline->steps == steps);
    if (mem_status != WN_OK) {
        return mem_status;
    }
    return status == WN_OK && pipeline->ring.base < pipeline->buffer.chunks ? WN_IN_PROGRESS
                                                                            : status;
}
