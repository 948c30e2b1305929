#include "pmpi/aid/recover.h"

#include "agg/mem/mem.h"
#include "pmpi/collect.h"

typedef struct {
    wn_buffer_t buffer;
    size_t first; /* the chunks in doubt */
    size_t end;
    int64_t owner[WN_RING_CHUNKS]; /* of each: a rank that has its sum, or -1 */
} doubt_t;

static wn_status_t doubt_agree(doubt_t *doubt, const wn_comm_t *comm, const wn_finished_t *finished)
{
    wn_collect_t collect = {.occasion = &comm->occasion};
    int64_t negated_base = -(int64_t)finished->base;

    wn_status_t status = wn_collect_max(&collect, &negated_base, 1);
    doubt->first = -negated_base;
    doubt->end = WN_MIN(doubt->first + WN_RING_CHUNKS, doubt->buffer.chunks);
    for (size_t i = 0; i < WN_RING_CHUNKS; i++) {
        doubt->owner[i] = wn_finished_has(finished, doubt->first + i) ? comm->rank : -1;
    }
    if (status == WN_OK) {
        status = wn_collect_max(&collect, doubt->owner, WN_RING_CHUNKS);
    }
    if (status != WN_OK) {
        wn_error("cannot finish a sum without its aggregator: %s", collect.cause.text);
    }
    return status;
}

/* Puts in the target what this rank must now add to each chunk in doubt. */
static void doubt_prepare(const doubt_t *doubt, const wn_call_t *call, int rank)
{
    static const uint8_t zeros[WN_WIRE_CHUNK_MAX];

    for (size_t chunk = doubt->first; chunk < doubt->end; chunk++) {
        size_t start = wn_buffer_offset(&doubt->buffer, chunk);
        size_t size = wn_buffer_offset(&doubt->buffer, chunk + 1) - start;
        int64_t owner = doubt->owner[chunk - doubt->first];

        if (owner >= 0 ? owner != rank : call->source != call->target) {
            wn_mem_copy(call->mem, doubt->buffer.target + start,
                        owner >= 0 ? zeros : doubt->buffer.source + start, size);
        }
    }
}

static wn_status_t sum_part(wn_comm_t *comm, const wn_call_t *whole, const uint8_t *source,
                            size_t start, size_t end, wn_result_t *result)
{
    wn_call_t part = {.type = whole->type,
                      .count = (end - start) / wn_type_size(whole->type),
                      .source = source + start,
                      .target = (uint8_t *)whole->target + start,
                      .workers = whole->workers,
                      .lossless = whole->lossless,
                      .drop_limit = whole->drop_limit,
                      .mem = whole->mem};

    return start < end ? wn_turn(comm, &part, result) : WN_OK;
}

wn_status_t wn_recover(wn_comm_t *comm, const wn_call_t *call, const wn_finished_t *finished,
                       wn_result_t *result)
{
    doubt_t doubt;

    wn_buffer_cut(&doubt.buffer, call, finished->cut);

    wn_status_t status = doubt_agree(&doubt, comm, finished);
    if (status != WN_OK) {
        return status;
    }
    doubt_prepare(&doubt, call, comm->rank);

    size_t start = wn_buffer_offset(&doubt.buffer, doubt.first);
    size_t middle = wn_buffer_offset(&doubt.buffer, doubt.end);
    size_t end = wn_buffer_offset(&doubt.buffer, doubt.buffer.chunks);
    wn_call_t exact = *call; /* whole sums must not be dropped */

    exact.drop_limit = 0;
    status = sum_part(comm, &exact, call->target, start, middle, result);
    if (status == WN_OK) {
        return sum_part(comm, call, call->source, middle, end, result);
    }
    /* Others may have finished that part, and must not take our next sum for the rest of this. */
    if (middle < end) {
        wn_turn_vote(comm, WN_ERR_PEER, 0, &(wn_result_t){0});
    }
    return status;
}
