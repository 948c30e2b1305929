#include "agg/links.h"

#include "agg/inbox.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    /* In the forest, dense data converges on a rank from all its links, and more than this
     * overflows a switch's queue of 256 KB. So a flow's credits are shared out among the links. */
    CREDITS_IN_ALL = 9,
    CREDITS_MIN = 3,

    /* An exchange is between two or is sparse, and gets the most. On one host there is little
     * latency to cover, and fewer keep the packets in the cache. */
    CREDITS_MAX_ONE_HOST = 4,
};

static void links_open(wn_links_t *links, const wn_schedule_t *schedule, size_t first, size_t most)
{
    links->count = schedule->neighbour_count;
    for (size_t i = first; i < links->count; i++) {
        wn_neighbour_t neighbour = schedule->neighbours[i];
        size_t share = WN_MIN(CREDITS_IN_ALL / (links->count - first), most);

        links->link[i] =
            (wn_link_t){.neighbour = neighbour,
                        .is_self = neighbour.rank == schedule->rank,
                        .is_aggregator = neighbour.rank >= schedule->ranks,
                        .credits = links->serves ? WN_CREDITS_MAX : WN_MAX(share, CREDITS_MIN)};
        links->link[i].is_distant =
            links->link[i].is_aggregator ||
            (!links->link[i].is_self && neighbour.tier >= schedule->host_tiers);
    }
}

wn_status_t wn_links_init(wn_links_t *links, const wn_schedule_t *schedule, const wn_codec_t *codec,
                          wn_channel_t *channel)
{
    *links =
        (wn_links_t){.channel = channel, .serves = !schedule->has_input, .squeezer.codec = codec};
    links->link = calloc(schedule->neighbour_count + WN_AGGREGATORS_MAX, sizeof *links->link);
    if (links->link == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    links->exchange_credits = schedule->is_on_one_host ? CREDITS_MAX_ONE_HOST : WN_CREDITS_MAX;
    links_open(links, schedule, 0, links->exchange_credits);
    links->rank_count = links->count;
    return WN_OK;
}

void wn_links_set_aggregators(wn_links_t *links, const wn_schedule_t *schedule,
                              wn_channel_t *channel)
{
    links->aid_channel = channel;
    links_open(links, schedule, links->rank_count, WN_CREDITS_MAX);
}

/* An aggregator sends only as it receives, so this bounds both directions. */
void wn_links_limit_aid(wn_links_t *links, size_t window)
{
    links->aid_packet_max = WN_MIN(window / 2, WN_PACKET_MAX);
    for (size_t i = links->rank_count; i < links->count; i++) {
        links->link[i].credits = WN_MIN(window / links->aid_packet_max, WN_CREDITS_MAX);
    }
}

void wn_links_cleanup(wn_links_t *links)
{
    wn_inbox_cleanup(links);
    free(links->link);
    *links = (wn_links_t){0};
}

void wn_links_begin_call(wn_links_t *links, wn_type_t type, size_t count)
{
    links->stamp.sequence++;
    links->stamp.type = type;
    links->stamp.count = count;
    links->is_aided = false;
    links->aid_bytes_sent = 0;
    links->aid_bytes_received = 0;
    links->next_tick = 0;
    for (size_t i = 0; i < links->count; i++) {
        links->link[i].used = false;
        links->link[i].has_left = false;
    }
    wn_inbox_begin_call(links);
}

static wn_status_t links_send(wn_links_t *links, wn_link_t *link, wn_kind_t kind,
                              wn_packet_t *packet)
{
    wn_channel_t *channel = link->is_aggregator ? links->aid_channel : links->channel;
    wn_header_t header = links->stamp;

    header.kind = kind;
    if (link->is_self) {
        return wn_inbox_accept(links, link, &header, packet);
    }

    header.credits = link->credits;
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        header.consumed[i] = link->flow[i].reported = link->flow[i].consumed;
    }

    size_t size = wn_wire_header_size(&header);
    size_t body = packet != NULL ? packet->size + packet->attachment.size : 0;
    link->used |= kind != WN_KIND_CREDIT && kind != WN_KIND_FAREWELL && kind != WN_KIND_PING;
    links->bytes_sent += size + body;
    links->packets_sent += packet != NULL;

    wn_status_t status = channel->ops->send(channel, link->neighbour.rank, &header, size, packet);
    return status != WN_OK && link->is_aggregator ? WN_ERR_AGGREGATOR : status;
}

wn_status_t wn_links_brief(wn_links_t *links, wn_aid_t aid, size_t first_span)
{
    size_t aggregators = links->count - links->rank_count;
    wn_status_t status = WN_OK;

    for (size_t seat = 0; seat < aggregators && status == WN_OK; seat++) {
        links->stamp.briefing = (wn_briefing_t){first_span, aid, aggregators, seat, 0};
        status = links_send(links, &links->link[links->rank_count + seat], WN_KIND_BRIEFING, NULL);
    }
    return status;
}

wn_status_t wn_links_signal(wn_links_t *links, wn_link_t *link, wn_kind_t kind)
{
    return links_send(links, link, kind, NULL);
}

bool wn_links_have_credit(const wn_links_t *links, const wn_fanout_t *fanout)
{
    for (unsigned i = 0; i < fanout->count; i++) {
        const wn_link_t *link = &links->link[fanout->neighbours[i]];
        uint16_t spent = link->flow[fanout->flow].sent - link->flow[fanout->flow].acknowledged;

        /* Our own copies of an exchange come from several outlets, out of order, so a limit on
         * them could deadlock. The other members' credits bound them. */
        if (fanout->flow == WN_FLOW_ACROSS ? !link->is_self && spent >= links->exchange_credits
                                           : spent >= link->credits) {
            return false;
        }
    }
    return true;
}

wn_status_t wn_links_send_packet(wn_links_t *links, const wn_fanout_t *fanout, wn_packet_t *packet)
{
    wn_status_t status = WN_OK;
    unsigned distant = 0;

    for (unsigned i = 0; i < fanout->count; i++) {
        distant += links->link[fanout->neighbours[i]].is_distant;
    }

    wn_packet_t *squeezed =
        wn_squeezer_squeeze(&links->squeezer, links->channel, links->stamp.type, packet, distant);
    for (unsigned i = 0; i < fanout->count && status == WN_OK; i++) {
        wn_link_t *link = &links->link[fanout->neighbours[i]];

        link->flow[fanout->flow].sent++;
        links->aid_bytes_sent += link->is_aggregator ? packet->size + packet->attachment.size : 0;
        links->stamp.is_squeezed = squeezed != NULL && link->is_distant;
        status = links_send(links, link, (wn_kind_t)fanout->flow,
                            links->stamp.is_squeezed ? squeezed : packet);
    }
    links->stamp.is_squeezed = false;
    wn_packet_release(squeezed);
    return status;
}

wn_status_t wn_links_send_tally(wn_links_t *links, wn_link_t *link, wn_kind_t kind,
                                const wn_tally_t *tally)
{
    links->stamp.tally = *tally;
    return links_send(links, link, kind, NULL);
}

/* One neighbour that cannot be reached is no reason to leave the others waiting. */
static wn_status_t links_tell_ranks(wn_links_t *links, wn_kind_t kind, bool everyone)
{
    wn_status_t status = WN_OK;

    for (wn_link_t *link = links->link; link < links->link + links->rank_count; link++) {
        if (!link->is_self && (link->used || everyone)) {
            wn_status_t sent = links_send(links, link, kind, NULL);

            status = status == WN_OK ? sent : status;
        }
    }
    return status;
}

wn_status_t wn_links_send_abort(wn_links_t *links, const wn_tally_t *culprit)
{
    links->stamp.tally = *culprit;
    return links_tell_ranks(links, WN_KIND_ABORT, true);
}

static bool link_owes_credits(const wn_links_t *links, const wn_link_t *link)
{
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        uint16_t owed = link->flow[i].consumed - link->flow[i].reported;

        if (owed > 0 &&
            2 * owed >= (i == WN_FLOW_ACROSS ? links->exchange_credits : link->its_credits - 1)) {
            return true;
        }
    }
    return false;
}

wn_status_t wn_links_return_credits(wn_links_t *links)
{
    size_t count = links->is_aided ? links->count : links->rank_count;
    wn_status_t status = WN_OK;

    for (size_t i = 0; i < count && status == WN_OK; i++) {
        if (link_owes_credits(links, &links->link[i])) {
            status = links_send(links, &links->link[i], WN_KIND_CREDIT, NULL);
        }
    }
    return status;
}

wn_status_t wn_links_say_farewell(wn_links_t *links, bool everyone)
{
    return links_tell_ranks(links, WN_KIND_FAREWELL, everyone);
}

bool wn_links_may_leave(const wn_links_t *links)
{
    for (size_t i = 0; i < links->rank_count; i++) {
        const wn_link_t *link = &links->link[i];

        if (link->used && !link->has_left &&
            !links->channel->ops->is_flushed(links->channel, link->neighbour.rank)) {
            return false;
        }
    }
    return true;
}
