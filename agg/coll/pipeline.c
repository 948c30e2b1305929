#include "agg/coll/pipeline.h"

#include "agg/coll/down.h"
#include "agg/coll/up.h"
#include "agg/coll/zero_copy.h"
#include "base/assert.h"

enum {
    /* Bounds on how many chunks we read while a packet waits to be filled. */
    BATCH_DELAY_MIN = 16,
    BATCH_DELAY_MAX = WN_RING_CHUNKS / 4,
};

/* Ranks that see different records could not agree on a switch, so only an allreduce may make one.
 * Sending straight to the recipients is best when all of them receive at once. */
static void pipeline_choose_algo(wn_pipeline_t *pipeline, const wn_call_t *call)
{
    const wn_route_table_t *table = pipeline->table;
    wn_collective_t collective = call->recipients.collective;

    pipeline->may_switch = table->may_switch && collective == WN_ALLREDUCE;
    pipeline->algo = table->algo;
    if (table->may_switch &&
        (collective == WN_REDUCE || (collective == WN_REDUCE_SCATTER && call->stripe == 0))) {
        pipeline->algo = WN_ALGO_TREE;
    }
}

void wn_pipeline_begin(wn_pipeline_t *pipeline, wn_workspace_t *workspace, const wn_call_t *call)
{
    const wn_schedule_t *schedule = workspace->schedule;

    wn_assert(workspace->ring.base == 0, "the ring is in use, at chunk %zu", workspace->ring.base);
    pipeline->workspace = workspace;
    pipeline->schedule = schedule;
    pipeline->codec = workspace->codec;
    pipeline->ring = &workspace->ring;
    pipeline->tx = &workspace->proto->tx;
    pipeline->table = wn_schedule_table(schedule, wn_call_bytes(call), call->share);
    pipeline_choose_algo(pipeline, call);
    pipeline->mem = call->mem != NULL ? call->mem : &workspace->host_mem.super;
    pipeline->read = 0;
    memset(pipeline->added, 0, sizeof pipeline->added);
    wn_buffer_cut(&pipeline->buffer, call, pipeline->table->cut);
    wn_algo_switch_begin(&pipeline->algo_switch, schedule->tier[0].size,
                         call->stripe * pipeline->buffer.chunk_bytes);
    pipeline->allows_zero_copy = call->allows_zero_copy && call->mem == NULL &&
                                 call->recipients.collective == WN_ALLREDUCE &&
                                 call->drop_limit == 0 && !pipeline->may_switch &&
                                 !pipeline->tx->peers->needs_staging &&
                                 pipeline->tx->compressor.mode != WN_LOSSLESS_ALWAYS;
    pipeline->have_all_agreed = false;
    pipeline->runs.started = pipeline->runs.done = 0;
    pipeline->mem->ops->begin(pipeline->mem, &pipeline->buffer, call);
}

void wn_pipeline_skip_to(wn_pipeline_t *pipeline, size_t chunk)
{
    pipeline->read = WN_MIN(chunk, pipeline->buffer.chunks);
    pipeline->added[0] = pipeline->read;
    pipeline->ring->base = pipeline->read;
}

void wn_pipeline_end(wn_pipeline_t *pipeline, wn_pipeline_result_t *result)
{
    pipeline->mem->ops->end(pipeline->mem);
    wn_zero_copy_end(pipeline);
    result->input = pipeline->mem->input_stats;
    result->finished.cut = pipeline->table->cut;
    wn_ring_list_finished(pipeline->ring, pipeline->buffer.chunks, &result->finished);
    wn_workspace_reset(pipeline->workspace, pipeline->buffer.chunks);
}

wn_status_t wn_pipeline_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc)
{
    pipeline->workspace->activity++;
    if (desc->header.kind != WN_FLOW_DOWN) {
        return wn_up_receive(pipeline, desc);
    }
    wn_down_receive(pipeline, desc);
    return WN_OK;
}

/* Whether a packet has waited long enough for more chunks. A message costs as much time as reading
 * ten chunks, so most of a sparse sum goes in a few large messages. The first ones are smaller, so
 * that the network starts early, and so are the last, so that it ends soon after the reading. */
static bool pipeline_is_due(const wn_pipeline_t *pipeline, const wn_send_batch_t *batch)
{
    size_t chunks = pipeline->buffer.chunks;
    size_t from_edge = WN_MIN(batch->first_chunk, (chunks - batch->first_chunk) / 2);
    size_t delay = chunks / 16 + from_edge / 2;

    if (batch->fanout->flow == WN_FLOW_ACROSS && pipeline->algo_switch.end != SIZE_MAX) {
        return true;
    }
    delay = WN_MIN(WN_MAX(delay, BATCH_DELAY_MIN), BATCH_DELAY_MAX);
    return pipeline->read >= batch->first_chunk + delay;
}

/* Sends the packets that are full or have waited long enough, or with @all every packet. Returns
 * WN_IN_PROGRESS while any is left. */
static wn_status_t pipeline_flush(wn_pipeline_t *pipeline, bool all)
{
    wn_status_t result = WN_OK;

    for (size_t i = 0; i < pipeline->schedule->fanout_count; i++) {
        wn_send_batch_t *batch = &pipeline->workspace->batches[i];
        wn_status_t status = WN_IN_PROGRESS;

        if (wn_send_batch_is_empty(batch)) {
            continue;
        }
        if (all || wn_send_batch_is_full(batch) || pipeline_is_due(pipeline, batch)) {
            status = wn_send_batch_flush(batch, pipeline->tx);
        }
        if (status == WN_OK) {
            pipeline->workspace->activity++;
        } else if (status == WN_IN_PROGRESS) {
            result = status;
        } else {
            return status;
        }
    }
    return result;
}

wn_status_t wn_pipeline_progress(wn_pipeline_t *pipeline)
{
    uint64_t activity = pipeline->workspace->activity;
    wn_status_t status = wn_up_read(pipeline);
    bool has_stopped_reading = status == WN_IN_PROGRESS;

    /* In a short sum the packets then leave together with the agreement, in the same messages. */
    if (has_stopped_reading || pipeline->read == pipeline->buffer.chunks) {
        status = pipeline_flush(pipeline, true);
    }
    if (!wn_is_error(status)) {
        wn_send_queue_push(pipeline->tx);
        status = wn_up_add(pipeline);
    }
    if (status == WN_OK) {
        wn_send_queue_push(pipeline->tx);
        status = wn_down_store(pipeline);
    }
    if (status == WN_OK) {
        status = pipeline_flush(pipeline, has_stopped_reading);
    }
    if (wn_is_error(status)) {
        return status;
    }

    bool is_done = status == WN_OK && pipeline->ring->base == pipeline->buffer.chunks;
    status = pipeline->mem->ops->progress(pipeline->mem, pipeline->ring->base,
                                          pipeline->workspace->activity == activity);
    return status == WN_OK && !is_done ? WN_IN_PROGRESS : status;
}
