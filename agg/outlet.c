#include "agg/outlet.h"

#include "base/log.h"

/* Where several links converge, what is under way must fit the switch's queue. So on links that are
 * the bottleneck, where more messages cost no time, a packet of the forest is one span. */
static size_t outlet_limit(const wn_outlet_t *outlet, const wn_links_t *links)
{
    const wn_link_t *link = &links->link[outlet->fanout->neighbours[0]];

    if (link->is_aggregator && links->aid_packet_max > 0) {
        return links->aid_packet_max;
    }
    return outlet->fanout->flow != WN_FLOW_ACROSS && wn_squeezer_is_at_work(&links->squeezer)
               ? WN_PACKET_MAX / 2
               : WN_PACKET_MAX;
}

/* @size is the most that the piece could take, so the limit goes by the last piece instead. */
static bool outlet_has_room(const wn_outlet_t *outlet, const wn_links_t *links, size_t size)
{
    size_t filled = outlet->packet->size;

    return wn_wire_has_room(outlet->packet, size) &&
           (filled == 0 || filled + outlet->last_size <= outlet_limit(outlet, links));
}

wn_status_t wn_outlet_reserve(wn_outlet_t *outlet, wn_links_t *links, size_t size)
{
    if (outlet->packet != NULL) {
        if (outlet_has_room(outlet, links, size)) {
            return WN_OK;
        }

        wn_status_t status = wn_outlet_flush(outlet, links);
        if (status != WN_OK) {
            return status;
        }
    }

    outlet->packet = links->channel->ops->allocate(links->channel);
    if (outlet->packet == NULL) {
        wn_error("no memory for a packet of %d bytes", WN_PACKET_MAX);
        return WN_ERR_NO_MEMORY;
    }
    return WN_OK;
}

void *wn_outlet_append(wn_outlet_t *outlet, size_t span, const wn_piece_t *piece)
{
    if (outlet->packet->size == 0) {
        outlet->first_span = span;
    }
    outlet->last_size = piece->size;
    return wn_wire_append(outlet->packet, span, piece);
}

void wn_outlet_attach(wn_outlet_t *outlet, size_t span, const wn_piece_t *piece,
                      wn_attachment_t attachment)
{
    outlet->first_span = span;
    wn_wire_attach(outlet->packet, span, piece, attachment);
}

wn_status_t wn_outlet_flush(wn_outlet_t *outlet, wn_links_t *links)
{
    if (!wn_links_have_credit(links, outlet->fanout)) {
        links->lacks_credit = true;
        return WN_IN_PROGRESS;
    }

    wn_status_t status = wn_links_send_packet(links, outlet->fanout, outlet->packet);
    wn_outlet_discard(outlet);
    return status;
}

void wn_outlet_discard(wn_outlet_t *outlet)
{
    wn_packet_release(outlet->packet);
    outlet->packet = NULL;
}
