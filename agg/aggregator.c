#include "agg/aggregator.h"

#include "base/log.h"

#include <limits.h>

/* The dock has no input, and leaves each sum in the vertex's scratch, to be sent. */

static void bare_begin(WN_UNUSED wn_dock_t *dock, WN_UNUSED wn_buffer_t *buffer,
                       WN_UNUSED const wn_call_t *call)
{
}

static void bare_end(WN_UNUSED wn_dock_t *dock)
{
}

static wn_status_t bare_read(WN_UNUSED wn_dock_t *dock, WN_UNUSED size_t span, wn_piece_t *piece)
{
    *piece = (wn_piece_t){.packing = WN_PACKING_EMPTY};
    return WN_OK;
}

static wn_status_t bare_reserve(WN_UNUSED wn_dock_t *dock)
{
    return WN_OK;
}

static wn_status_t bare_progress(WN_UNUSED wn_dock_t *dock, WN_UNUSED size_t base,
                                 WN_UNUSED bool is_idle)
{
    return WN_OK;
}

static const wn_dock_ops_t bare_ops = {.begin = bare_begin,
                                       .end = bare_end,
                                       .read = bare_read,
                                       .reserve = bare_reserve,
                                       .progress = bare_progress};

wn_status_t wn_aggregator_init(wn_aggregator_t *aggregator, wn_plan_t *plan, uint32_t sequence,
                               const wn_codec_t *codec, wn_channel_t *channel)
{
    *aggregator =
        (wn_aggregator_t){.plan = plan, .codec = codec, .dock = {&bare_ops, .burst = UINT_MAX}};
    plan->aggregators = 0;

    wn_status_t status = wn_schedule_init_aggregator(&aggregator->schedule, plan, 0);
    if (status == WN_OK) {
        status = wn_links_init(&aggregator->links, &aggregator->schedule, codec, channel);
    }
    if (status != WN_OK) {
        wn_aggregator_cleanup(aggregator);
    }
    aggregator->links.stamp.sequence = sequence;
    return status;
}

void wn_aggregator_cleanup(wn_aggregator_t *aggregator)
{
    wn_vertex_cleanup(&aggregator->vertex);
    wn_links_cleanup(&aggregator->links);
    wn_schedule_cleanup(&aggregator->schedule);
}

/* The ranks know which aggregators have taken them on only once all have answered, so the first
 * briefing gives the seat. For another they must ask anew. */
static wn_status_t aggregator_take_seat(wn_aggregator_t *aggregator, const wn_briefing_t *briefing)
{
    wn_plan_t *plan = aggregator->plan;

    if (plan->aggregators > 0) {
        bool is_same = plan->aggregators == briefing->aggregators &&
                       aggregator->schedule.rank == plan->ranks + briefing->seat;

        return is_same ? WN_OK : WN_ERR_PROTOCOL;
    }
    wn_schedule_cleanup(&aggregator->schedule);
    plan->aggregators = briefing->aggregators;

    wn_status_t status = wn_schedule_init_aggregator(&aggregator->schedule, plan, briefing->seat);
    return status == WN_OK ? wn_vertex_init(&aggregator->vertex, &aggregator->schedule,
                                            aggregator->codec, &aggregator->links)
                           : status;
}

static wn_status_t aggregator_begin(wn_aggregator_t *aggregator, const wn_header_t *header)
{
    wn_call_t call = {.type = header->type,
                      .count = header->count,
                      .dock = &aggregator->dock,
                      .aid = header->briefing.aid};

    wn_vertex_end(&aggregator->vertex);
    aggregator->is_calling = false;

    wn_status_t status = aggregator_take_seat(aggregator, &header->briefing);
    if (status != WN_OK) {
        wn_error("cannot take seat %u of %u in a job's plan: %s", header->briefing.seat,
                 header->briefing.aggregators, wn_status_string(status));
        return status;
    }
    wn_links_skip_to(&aggregator->links, header->sequence);
    wn_links_begin_call(&aggregator->links, call.type, call.count);
    wn_vertex_begin(&aggregator->vertex, &call);
    wn_vertex_skip_to(&aggregator->vertex, header->briefing.first_span);
    aggregator->is_calling = true;
    aggregator->calls++;
    aggregator->reduced += call.count * wn_type_size(call.type);
    return WN_OK;
}

static wn_status_t aggregator_receive(wn_aggregator_t *aggregator)
{
    wn_status_t status = wn_links_poll(&aggregator->links);
    wn_header_t briefing;

    if (status == WN_OK && wn_links_take_briefing(&aggregator->links, &briefing)) {
        status = aggregator_begin(aggregator, &briefing);
    }
    /* The window must first move past the spans of others, as far as the ranks' have. */
    if (status == WN_OK && aggregator->is_calling) {
        wn_vertex_read(&aggregator->vertex);
    }
    for (wn_parcel_t *parcel; status == WN_OK && (parcel = wn_links_next(&aggregator->links));) {
        if (aggregator->is_calling) {
            status = wn_vertex_receive(&aggregator->vertex, parcel);
        } else {
            wn_parcel_release(parcel);
        }
    }
    return status;
}

wn_status_t wn_aggregator_progress(wn_aggregator_t *aggregator, bool may_add)
{
    uint64_t steps = wn_aggregator_steps(aggregator);
    uint64_t received = aggregator->links.bytes_received;
    wn_status_t status = aggregator_receive(aggregator);

    if (status == WN_OK && aggregator->is_calling && may_add) {
        status = wn_vertex_progress(&aggregator->vertex);
        if (status == WN_OK) {
            wn_vertex_end(&aggregator->vertex);
            aggregator->is_calling = false;
        }
    }
    if (status == WN_OK || status == WN_IN_PROGRESS) {
        status = wn_links_return_credits(&aggregator->links);
    }
    return status == WN_OK && (wn_aggregator_steps(aggregator) != steps ||
                               aggregator->links.bytes_received != received)
               ? WN_IN_PROGRESS
               : status;
}
