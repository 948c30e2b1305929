#include "agg/watch.h"

#include "base/log.h"

enum { PINGS = 8 };

wn_status_t wn_watch_tick(wn_links_t *links, uint64_t now, uint64_t patience)
{
    bool is_first = links->next_tick == 0;
    wn_status_t status = WN_OK;

    if (!links->is_aided || now < links->next_tick) {
        return WN_OK;
    }
    links->next_tick = now + patience / PINGS;
    for (size_t i = links->rank_count; i < links->count && status == WN_OK; i++) {
        wn_link_t *link = &links->link[i];

        link->silent_ticks = is_first ? 0 : link->silent_ticks + 1;
        if (link->silent_ticks > PINGS) {
            wn_info("aggregator %zu does not answer", i - links->rank_count);
            status = WN_ERR_AGGREGATOR;
        } else if (link->silent_ticks > 1) {
            status = wn_links_signal(links, link, WN_KIND_PING);
        }
    }
    return status;
}

wn_status_t wn_watch_ping_ranks(wn_links_t *links)
{
    wn_status_t status = WN_OK;

    for (wn_link_t *link = links->link; link < links->link + links->rank_count; link++) {
        link->silent_ticks = !link->is_self && !link->has_left;
        if (link->silent_ticks > 0 && status == WN_OK) {
            status = wn_links_signal(links, link, WN_KIND_PING);
        }
    }
    return status;
}

size_t wn_watch_list_silent(const wn_links_t *links, int *ranks, size_t most)
{
    size_t count = 0;

    for (const wn_link_t *link = links->link; link < links->link + links->rank_count; link++) {
        if (link->silent_ticks > 0 && count++ < most) {
            ranks[count - 1] = link->neighbour.rank;
        }
    }
    return count;
}
