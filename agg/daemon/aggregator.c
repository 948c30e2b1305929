#include "agg/daemon/aggregator.h"

#include "agg/coll/up.h"

#include <limits.h>

/* An aggregator's memory operations give no input and store nothing. Each sum is made in the
 * workspace's scratch chunk, and sent from there. */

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
        status = wn_proto_init(&aggregator->proto, &aggregator->schedule, codec, channel);
    }
    if (status != WN_OK) {
        wn_aggregator_cleanup(aggregator);
        return status;
    }
    wn_proto_begin_round(&aggregator->proto, (wn_round_id_t){.sequence = sequence});
    return WN_OK;
}

static void aggregator_end_round(wn_aggregator_t *aggregator)
{
    if (aggregator->is_calling) {
        wn_pipeline_end(&aggregator->pipeline, &(wn_pipeline_result_t){0});
        aggregator->is_calling = false;
    }
}

void wn_aggregator_cleanup(wn_aggregator_t *aggregator)
{
    aggregator_end_round(aggregator);
    wn_workspace_cleanup(&aggregator->workspace);
    wn_proto_cleanup(&aggregator->proto);
    wn_schedule_cleanup(&aggregator->schedule);
}

/* The ranks know which aggregators have granted them a lane only once all have answered, so it is
 * the first announcement that tells us our index. To change it they must ask for a new lane. */
static wn_status_t aggregator_set_index(wn_aggregator_t *aggregator,
                                        const wn_announcement_t *announcement)
{
    wn_plan_t *plan = aggregator->plan;

    if (plan->aggregators > 0) {
        bool is_same = plan->aggregators == announcement->aggregators &&
                       aggregator->schedule.rank == plan->ranks + announcement->index;

        return is_same ? WN_OK : WN_ERR_PROTOCOL;
    }
    wn_schedule_cleanup(&aggregator->schedule);
    plan->aggregators = announcement->aggregators;

    wn_status_t status =
        wn_schedule_init_aggregator(&aggregator->schedule, plan, announcement->index);
    return status == WN_OK ? wn_workspace_init(&aggregator->workspace, &aggregator->schedule,
                                               aggregator->codec, &aggregator->proto)
                           : status;
}

static wn_status_t aggregator_begin_round(wn_aggregator_t *aggregator, const wn_header_t *header)
{
    wn_call_t call = {.type = header->type,
                      .count = header->shape,
                      .mem = &aggregator->mem,
                      .share = header->announcement.share};

    aggregator_end_round(aggregator);

    wn_status_t status = aggregator_set_index(aggregator, &header->announcement);
    if (status != WN_OK) {
        wn_error("cannot serve as aggregator %u of %u in a job's plan: %s",
                 header->announcement.index, header->announcement.aggregators,
                 wn_status_string(status));
        return status;
    }
    wn_proto_begin_round(&aggregator->proto,
                         (wn_round_id_t){header->sequence, call.type, call.count, false});
    wn_pipeline_begin(&aggregator->pipeline, &aggregator->workspace, &call);
    wn_pipeline_skip_to(&aggregator->pipeline, header->announcement.first_chunk);
    aggregator->is_calling = true;
    aggregator->calls++;
    aggregator->reduced += wn_call_bytes(&call);
    return WN_OK;
}

static wn_status_t aggregator_receive(wn_aggregator_t *aggregator)
{
    wn_recv_queue_t *rx = &aggregator->proto.rx;
    wn_status_t status = wn_recv_queue_poll(rx);
    wn_header_t announcement;

    /* An aggregator waits for input and not for credit, so it cannot tell whether the network is
     * the bottleneck. It compresses when its ranks do. */
    aggregator->proto.tx.compressor.mode =
        rx->last_was_compressed ? WN_LOSSLESS_ALWAYS : WN_LOSSLESS_NEVER;
    if (status == WN_OK && wn_recv_queue_take_announcement(rx, &announcement)) {
        status = aggregator_begin_round(aggregator, &announcement);
    }
    /* The ring must first move past the chunks that others own, as the ranks' rings have. */
    if (status == WN_OK && aggregator->is_calling) {
        wn_up_read(&aggregator->pipeline);
    }
    for (wn_recv_desc_t *desc; status == WN_OK && (desc = wn_recv_queue_next(rx)) != NULL;) {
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
    wn_proto_t *proto = &aggregator->proto;
    uint64_t sent = proto->tx.bytes_sent;
    wn_status_t status = aggregator_receive(aggregator);

    if (status == WN_OK && aggregator->is_calling && may_add &&
        (status = wn_pipeline_progress(&aggregator->pipeline)) == WN_OK) {
        aggregator_end_round(aggregator);
    }
    if (!wn_is_error(status)) {
        status = wn_send_acknowledgements(&proto->tx, true);
    }
    /* What we have sent leaves now, and does not wait while the thread serves other lanes. */
    if (status == WN_OK && proto->tx.bytes_sent != sent) {
        status = proto->peers.channel->ops->progress(proto->peers.channel);
    }
    return status;
}
