#include "agg/inbox.h"

#include "base/log.h"

#include <stdlib.h>

void wn_parcel_release(wn_parcel_t *parcel)
{
    if (--parcel->holders > 0) {
        return;
    }
    if (parcel->packet != NULL && parcel->link->is_self) {
        parcel->link->flow[parcel->header.kind].acknowledged++;
    } else if (parcel->packet != NULL) {
        parcel->link->flow[parcel->header.kind].consumed++;
    }
    wn_packet_release(parcel->packet);
    free(parcel);
}

void wn_inbox_cleanup(wn_links_t *links)
{
    wn_queue_t *queues[] = {&links->ready, &links->early};

    for (size_t i = 0; i < WN_COUNT_OF(queues); i++) {
        for (wn_node_t *node; (node = wn_queue_pop(queues[i])) != NULL;) {
            wn_parcel_release((wn_parcel_t *)node);
        }
    }
}

static void inbox_sort(wn_links_t *links, wn_parcel_t *parcel)
{
    const wn_header_t *header = &parcel->header;
    int32_t ahead = (int32_t)(header->sequence - links->stamp.sequence);
    bool agrees = header->count == links->stamp.count && header->type == links->stamp.type;

    if (ahead > 0 && !parcel->link->is_aggregator) {
        wn_queue_push(&links->early, &parcel->node);
    } else if (ahead == 0 && header->kind == WN_KIND_FAREWELL) {
        parcel->link->has_left = true;
        wn_parcel_release(parcel);
    } else if (ahead == 0 && (agrees || parcel->packet == NULL)) {
        wn_queue_push(&links->ready, &parcel->node);
    } else {
        /* Late, or data for other arguments than ours, which the roll call will report. */
        wn_parcel_release(parcel);
    }
}

void wn_inbox_begin_call(wn_links_t *links)
{
    wn_queue_t early = wn_queue_take(&links->early);

    for (wn_node_t *node; (node = wn_queue_pop(&early)) != NULL;) {
        inbox_sort(links, (wn_parcel_t *)node);
    }
}

wn_status_t wn_inbox_accept(wn_links_t *links, wn_link_t *link, const wn_header_t *header,
                            wn_packet_t *packet)
{
    wn_parcel_t *parcel = malloc(sizeof *parcel);

    if (parcel == NULL) {
        wn_error("no memory for a message from rank %d", link->neighbour.rank);
        return WN_ERR_NO_MEMORY;
    }
    *parcel = (wn_parcel_t){
        .link = link, .packet = wn_packet_hold(packet), .holders = 1, .header = *header};
    inbox_sort(links, parcel);
    return WN_OK;
}

static wn_link_t *links_find(wn_links_t *links, int rank)
{
    if (links->serves) {
        return (size_t)rank < links->count ? &links->link[rank] : NULL;
    }
    for (size_t i = 0; i < links->count; i++) {
        if (links->link[i].neighbour.rank == rank && !links->link[i].is_self) {
            return &links->link[i];
        }
    }
    return NULL;
}

static void link_take_credits(wn_link_t *link, const wn_header_t *header)
{
    link->its_credits = header->credits;
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        /* A header that was overtaken has an older figure. */
        if ((int16_t)(header->consumed[i] - link->flow[i].acknowledged) > 0) {
            link->flow[i].acknowledged = header->consumed[i];
        }
    }
}

/* Whether a correct neighbour could have sent this. That bounds what we hold for it. */
static bool inbox_expect(const wn_links_t *links, const wn_link_t *link, const wn_header_t *header)
{
    unsigned kind = header->kind;

    if (links->serves) {
        return kind == WN_KIND_BRIEFING || kind == WN_KIND_PING || kind == WN_KIND_CREDIT ||
               (kind == WN_FLOW_UP &&
                (uint16_t)(link->flow[kind].received - link->flow[kind].consumed) < WN_CREDITS_MAX);
    }
    return link->is_aggregator ? kind == WN_KIND_CREDIT || kind == WN_FLOW_DOWN
                               : kind != WN_KIND_BRIEFING;
}

static void inbox_note_briefing(wn_links_t *links, const wn_header_t *header)
{
    uint32_t latest = links->is_briefed ? links->briefing.sequence : links->stamp.sequence;

    if ((int32_t)(header->sequence - latest) > 0) {
        links->briefing = *header;
        links->is_briefed = true;
    }
}

bool wn_links_take_briefing(wn_links_t *links, wn_header_t *header)
{
    if (!links->is_briefed) {
        return false;
    }
    *header = links->briefing;
    links->is_briefed = false;
    return true;
}

static wn_status_t inbox_accept_data(wn_links_t *links, wn_link_t *link, const wn_header_t *header,
                                     wn_packet_t *packet)
{
    wn_packet_t *original = NULL;
    wn_status_t status = header->is_squeezed ? wn_squeezer_expand(&links->squeezer, links->channel,
                                                                  header->type, packet, &original)
                                             : WN_OK;

    if (status != WN_OK) {
        wn_error("cannot expand a packet from rank %d: %s", link->neighbour.rank,
                 wn_status_string(status));
        return status;
    }
    /* An aggregator waits for input, not for credit, so it goes by what its ranks have found. */
    if (links->serves) {
        links->squeezer.mode = header->is_squeezed ? WN_LOSSLESS_ALWAYS : WN_LOSSLESS_NEVER;
    }
    packet = original != NULL ? original : packet;
    link->flow[header->kind].received++;
    links->aid_bytes_received += link->is_aggregator ? packet->size : 0;
    status = wn_inbox_accept(links, link, header, packet);
    wn_packet_release(original);
    return status;
}

static wn_status_t inbox_receive(wn_links_t *links, wn_channel_t *channel,
                                 const wn_message_t *message)
{
    wn_link_t *link = links_find(links, message->source);
    size_t body = message->packet != NULL ? message->packet->size : 0;
    wn_header_t header;

    if (link == NULL || !wn_wire_read_header(message, &header) ||
        !inbox_expect(links, link, &header)) {
        wn_error("rank %d sent a malformed header", message->source);
        return WN_ERR_PROTOCOL;
    }
    link_take_credits(link, &header);
    link->silent_ticks = 0;
    links->bytes_received += message->header_size + body;

    switch (header.kind) {
    case WN_KIND_CREDIT:
        return WN_OK;
    case WN_KIND_BRIEFING:
        inbox_note_briefing(links, &header);
        return WN_OK;
    case WN_KIND_PING: /* What is still on its way will do for an answer. */
        return channel->ops->is_flushed(channel, message->source)
                   ? wn_links_signal(links, link, WN_KIND_CREDIT)
                   : WN_OK;
    default:
        return message->packet != NULL ? inbox_accept_data(links, link, &header, message->packet)
                                       : wn_inbox_accept(links, link, &header, NULL);
    }
}

static wn_status_t inbox_poll_channel(wn_links_t *links, wn_channel_t *channel)
{
    wn_status_t status = channel->ops->progress(channel);
    wn_message_t message;

    links->is_cut |= status != WN_OK && channel == links->channel;
    while (status == WN_OK && channel->ops->receive(channel, &message)) {
        status = inbox_receive(links, channel, &message);
        wn_packet_release(message.packet);
    }
    return status;
}

wn_status_t wn_links_poll(wn_links_t *links)
{
    wn_status_t status = inbox_poll_channel(links, links->channel);

    if (status == WN_OK && links->is_aided &&
        inbox_poll_channel(links, links->aid_channel) != WN_OK) {
        return WN_ERR_AGGREGATOR;
    }
    return status;
}
