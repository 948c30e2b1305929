#include "agg/daemon/aggregator.h"

#include "base/log.h"

#include <limits.h>

/* The dock has no input, and leaves each sum in the pipeline's scratch, to be sent. */

static void bare_begin(WN_UNUSED wn_mem_t *mem, WN_UNUSED wn_buffer_t *buffer,
                       WN_UNUSED const wn_call_t *call)
{
}

static void bare_end(WN_UNUSED wn_mem_t *mem)
{
}

static wn_status_t bare_read(WN_UNUSED wn_mem_t *mem, WN_UNUSED size_t chunk, wn_packed_t *packed)
{
    *packed = (wn_packed_t){.packing = WN_PACKING_EMPTY};
    return WN_OK;
}

static wn_status_t bare_reserve(WN_UNUSED wn_mem_t *mem)
{
    return WN_OK;
}

static wn_status_t bare_progress(WN_UNUSED wn_mem_t *mem, WN_UNUSED size_t base,
                                 WN_UNUSED bool is_idle)
{
    return WN_OK;
}

static const wn_mem_ops_t bare_ops = {.begin = bare_begin,
                                      .end = bare_end,
                                      .read = bare_read,
                                      .reserve = bare_reserve,
                                      .progress = bare_progress};

wn_status_t wn_aggregator_init(wn_aggregator_t *aggregator, wn_plan_t *plan, uint32_t sequence,
                               const wn_codec_t *codec, wn_channel_t *channel)
{
    *aggregator =
        (wn_aggregator_t){.plan = plan, .codec = codec, .mem = {&bare_ops, .burst = UINT_MAX}};
    plan->aggregators = 0;

    wn_status_t status = wn_schedule_init_aggregator(&aggregator->schedule, plan, 0);
    if (status == WN_OK) {
        status = wn_peers_init(&aggregator->peers, &aggregator->schedule, codec, channel);
    }
    if (status != WN_OK) {
        wn_aggregator_cleanup(aggregator);
    }
    aggregator->peers.stamp.sequence = sequence;
    return status;
}

void wn_aggregator_cleanup(wn_aggregator_t *aggregator)
{
    wn_pipeline_cleanup(&aggregator->pipeline);
    wn_peers_cleanup(&aggregator->peers);
    wn_schedule_cleanup(&aggregator->schedule);
}

/* The ranks know which aggregators have taken them on only once all have answered, so the first
 * announcement gives the seat. For another they must ask anew. */
static wn_status_t aggregator_take_seat(wn_aggregator_t *aggregator,
                                        const wn_announcement_t *announcement)
{
    wn_plan_t *plan = aggregator->plan;

    if (plan->aggregators > 0) {
        bool is_same = plan->aggregators == announcement->aggregators &&
                       aggregator->schedule.rank == plan->ranks + announcement->seat;

        return is_same ? WN_OK : WN_ERR_PROTOCOL;
    }
    wn_schedule_cleanup(&aggregator->schedule);
    plan->aggregators = announcement->aggregators;

    wn_status_t status =
        wn_schedule_init_aggregator(&aggregator->schedule, plan, announcement->seat);
    return status == WN_OK ? wn_pipeline_init(&aggregator->pipeline, &aggregator->schedule,
                                              aggregator->codec, &aggregator->peers)
                           : status;
}

static wn_status_t aggregator_begin(wn_aggregator_t *aggregator, const wn_header_t *header)
{
    wn_call_t call = {.type = header->type,
                      .count = header->count,
                      .mem = &aggregator->mem,
                      .agg = header->announcement.agg};

    wn_pipeline_end(&aggregator->pipeline);
    aggregator->is_calling = false;

    wn_status_t status = aggregator_take_seat(aggregator, &header->announcement);
    if (status != WN_OK) {
        wn_error("cannot take seat %u of %u in a job's plan: %s", header->announcement.seat,
                 header->announcement.aggregators, wn_status_string(status));
        return status;
    }
    wn_peers_skip_to(&aggregator->peers, header->sequence);
    wn_peers_begin_call(&aggregator->peers, call.type, call.count);
    wn_pipeline_begin(&aggregator->pipeline, &call);
    wn_pipeline_skip_to(&aggregator->pipeline, header->announcement.first_chunk);
    aggregator->is_calling = true;
    aggregator->calls++;
    aggregator->reduced += call.count * wn_type_size(call.type);
    return WN_OK;
}

static wn_status_t aggregator_receive(wn_aggregator_t *aggregator)
{
    wn_status_t status = wn_peers_poll(&aggregator->peers);
    wn_header_t announcement;

    if (status == WN_OK && wn_peers_take_announcement(&aggregator->peers, &announcement)) {
        status = aggregator_begin(aggregator, &announcement);
    }
    /* The chunk ring must first move past the chunks of others, as far as the ranks' have. */
    if (status == WN_OK && aggregator->is_calling) {
        wn_pipeline_read(&aggregator->pipeline);
    }
    for (wn_recv_desc_t *desc; status == WN_OK && (desc = wn_peers_next(&aggregator->peers));) {
        if (aggregator->is_calling) {
            status = wn_pipeline_receive(&aggregator->pipeline, desc);
        } else {
            wn_recv_desc_release(desc);
        }
    }
    return status;
}

wn_status_t wn_aggregator_progress(wn_aggregator_t *aggregator, bool may_add)
{
    uint64_t steps = wn_aggregator_steps(aggregator);
    uint64_t received = aggregator->peers.bytes_received;
    wn_status_t status = aggregator_receive(aggregator);

    if (status == WN_OK && aggregator->is_calling && may_add) {
        status = wn_pipeline_progress(&aggregator->pipeline);
        if (status == WN_OK) {
            wn_pipeline_end(&aggregator->pipeline);
            aggregator->is_calling = false;
        }
    }
    if (status == WN_OK || status == WN_IN_PROGRESS) {
        status = wn_peers_return_credits(&aggregator->peers);
    }
    return status == WN_OK && (wn_aggregator_steps(aggregator) != steps ||
                               aggregator->peers.bytes_received != received)
               ? WN_IN_PROGRESS
               : status;
}
