#include "agg/coll/emit.h"

bool wn_emit_is_wanted(const wn_pipeline_t *pipeline, size_t chunk, int tier, unsigned position)
{
    const wn_buffer_t *buffer = &pipeline->buffer;

    if (buffer->recipients.collective == WN_ALLREDUCE) {
        return true;
    }

    wn_range_t ranks =
        wn_recipients_find(&buffer->recipients, buffer->whole_bytes + buffer->tail_bytes,
                           wn_buffer_extent(buffer, chunk));
    for (size_t rank = ranks.start; rank < ranks.end; rank++) {
        if (wn_schedule_leads_to(pipeline->schedule, tier, position, rank)) {
            return true;
        }
    }
    return false;
}

/* One of the packets that a chunk goes into. */
typedef struct {
    wn_send_batch_t *batch;
    bool is_wanted;
} destination_t;

/* Gives the packet number @i of @chunk for @fanout, or returns false if there are no more. The
 * neighbours share one packet, unless they may get different things. */
static inline bool destination_find(const wn_pipeline_t *pipeline, uint16_t fanout, size_t chunk,
                                    unsigned i, destination_t *destination)
{
    const wn_schedule_t *schedule = pipeline->schedule;
    wn_send_batch_t *batches = pipeline->workspace->batches;

    if (fanout == WN_NOWHERE) {
        return false;
    }

    const wn_fanout_t *all = &schedule->fanouts[fanout];
    if (pipeline->buffer.recipients.collective == WN_ALLREDUCE || all->flow == WN_FLOW_UP) {
        *destination = (destination_t){&batches[fanout], true};
        return i == 0;
    }
    if (i == all->count) {
        return false;
    }

    const wn_neighbour_t *neighbour = &schedule->neighbours[all->neighbours[i]];
    *destination =
        (destination_t){&batches[schedule->alone[all->neighbours[i]][all->flow]],
                        wn_emit_is_wanted(pipeline, chunk, neighbour->tier, neighbour->position)};
    return true;
}

wn_status_t wn_emit_reserve(wn_pipeline_t *pipeline, uint16_t fanout, size_t chunk, size_t size)
{
    wn_status_t status = WN_OK;
    destination_t destination;

    for (unsigned i = 0;
         status == WN_OK && destination_find(pipeline, fanout, chunk, i, &destination); i++) {
        status = wn_send_batch_reserve(destination.batch, pipeline->tx,
                                       destination.is_wanted ? size : 0);
    }
    return status;
}

static void batch_append(const wn_pipeline_t *pipeline, wn_send_batch_t *batch, size_t chunk,
                         const wn_packed_t *packed)
{
    if (packed->packing == WN_PACKING_VIEW) {
        unsigned lines = wn_buffer_lines(&pipeline->buffer, chunk);
        wn_packed_t measured = pipeline->codec->measure(packed->scan, lines);
        void *body = wn_send_batch_append(batch, chunk, &measured);

        pipeline->codec->pack_shared(pipeline->buffer.type, packed->data, lines, packed->scan,
                                     &measured, body, false);
    } else {
        memcpy(wn_send_batch_append(batch, chunk, packed), packed->data, packed->size);
    }
}

void wn_emit(wn_pipeline_t *pipeline, uint16_t fanout, size_t chunk, const wn_packed_t *packed)
{
    destination_t destination;

    for (unsigned i = 0; destination_find(pipeline, fanout, chunk, i, &destination); i++) {
        if (destination.is_wanted) {
            batch_append(pipeline, destination.batch, chunk, packed);
        } else {
            wn_send_batch_append(destination.batch, chunk,
                                 &(wn_packed_t){.packing = WN_PACKING_EMPTY});
        }
    }
}
