#include "agg/coll/zero_copy.h"

#include "agg/coll/emit.h"

static_assert(WN_RUN_CHUNKS * WN_WIRE_CHUNK_MAX + WN_LINE_BYTES <= WN_LARGE_PACKET_MAX, "a run");

/* Counts the chunks from @first that are full, as long as each other, and next to each other. */
static size_t count_run(wn_pipeline_t *pipeline, size_t first, wn_packed_t *packed)
{
    const wn_buffer_t *buffer = &pipeline->buffer;
    size_t most = WN_MIN(WN_RUN_CHUNKS, pipeline->ring->base + WN_RING_CHUNKS - first);
    const uint8_t *start = wn_buffer_source(buffer, first);
    size_t count = 0;

    while (count < most && first + count < buffer->whole_chunks &&
           wn_buffer_source(buffer, first + count) == start + count * buffer->chunk_bytes &&
           pipeline->mem->ops->read(pipeline->mem, first + count, packed) == WN_OK &&
           packed->size == buffer->chunk_bytes) {
        count++;
    }
    return count;
}

wn_status_t wn_zero_copy_send(wn_pipeline_t *pipeline, bool *is_sent)
{
    wn_runs_t *runs = &pipeline->runs;
    size_t first = pipeline->read;
    wn_packed_t packed;
    size_t count = count_run(pipeline, first, &packed);
    size_t bytes = count * pipeline->buffer.chunk_bytes;

    if (!(*is_sent = bytes > WN_PACKET_MAX)) {
        return WN_OK;
    }
    if (!pipeline->have_all_agreed || runs->started - runs->done == WN_RUNS_MAX) {
        return WN_IN_PROGRESS;
    }

    uint16_t fanout = wn_pipeline_route(pipeline, first)->into[0];
    wn_send_batch_t *batch = &pipeline->workspace->batches[fanout];
    wn_status_t status = wn_emit_reserve(pipeline, fanout, first, WN_SEND_BATCH_ALONE);
    if (status != WN_OK) {
        return status;
    }
    wn_send_batch_attach(
        batch, first,
        &(wn_packed_t){.size = pipeline->buffer.chunk_bytes, .packing = WN_RECORD_RUN},
        (wn_attachment_t){.data = (void *)wn_buffer_source(&pipeline->buffer, first),
                          .size = bytes});
    runs->run[runs->started++ % WN_RUNS_MAX] = (wn_run_t){wn_packet_hold(batch->packet), first};
    pipeline->read += count;
    pipeline->workspace->activity++;
    return WN_OK;
}

bool wn_zero_copy_is_done(wn_pipeline_t *pipeline, size_t chunk)
{
    wn_runs_t *runs = &pipeline->runs;

    for (; runs->done < runs->started; runs->done++) {
        const wn_run_t *oldest = &runs->run[runs->done % WN_RUNS_MAX];

        if (oldest->packet->references > 1) {
            return chunk < oldest->first_chunk;
        }
        wn_packet_release(oldest->packet);
    }
    return true;
}

void wn_zero_copy_end(wn_pipeline_t *pipeline)
{
    for (wn_runs_t *runs = &pipeline->runs; runs->done < runs->started; runs->done++) {
        wn_packet_release(runs->run[runs->done % WN_RUNS_MAX].packet);
    }
}
