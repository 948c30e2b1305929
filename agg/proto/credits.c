#include "agg/proto/credits.h"

enum {
    FIRST_CREDITS_A_MILLISECOND = 3, /* for 1.5 Gbit/s */
    EXTRA_CREDITS_MAX = 512,         /* at two chunks a packet, the chunk ring holds no more */
    EPOCH_ROUND_TRIPS = 2,
};

/* Under a millisecond nothing is added, so that noise cannot overflow the queues of a local
 * network. */
void wn_window_init(wn_window_t *window, uint64_t round_trip, size_t peers)
{
    size_t least = wn_div_up(round_trip / WN_MILLISECOND * FIRST_CREDITS_A_MILLISECOND, peers);

    *window = (wn_window_t){.round_trip = least > 0 ? round_trip : 0,
                            .least = WN_MIN(least, EXTRA_CREDITS_MAX)};
    window->extra = window->least;
}

/* The window is twice what has lately been sent in a round trip. So it doubles for as long as it is
 * what holds us back, and once the link does, it fills a queue with no more than one round trip. */
void wn_window_note_packet(wn_window_t *window, wn_flow_t flow, uint64_t now)
{
    uint64_t elapsed = now - window->epoch;

    if (elapsed >= EPOCH_ROUND_TRIPS * window->round_trip) {
        uint64_t wanted = WN_MAX(window->least, window->extra - window->extra / 8);

        for (int i = 0; i < WN_FLOW_COUNT; i++) {
            wanted = WN_MAX(wanted, 2 * window->round_trip * window->sent[i] / elapsed);
            window->sent[i] = 0;
        }
        window->extra = WN_MIN(wanted, EXTRA_CREDITS_MAX);
        window->epoch = now;
    }
    window->sent[flow]++;
}

void wn_credits_write(wn_credits_t *credits, wn_header_t *header)
{
    header->credits = credits->limit;
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        header->consumed[i] = credits->flow[i].reported = credits->flow[i].consumed;
    }
}

void wn_credits_read(wn_credits_t *credits, const wn_header_t *header)
{
    credits->peer_limit = header->credits;
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        /* A header that another has overtaken carries an older count. */
        if ((int16_t)(header->consumed[i] - credits->flow[i].acknowledged) > 0) {
            credits->flow[i].acknowledged = header->consumed[i];
        }
    }
}

/* Credits return once about half of the peer's are used, so that it need not stop sending. */
bool wn_credits_are_due(const wn_credits_t *credits)
{
    for (int i = 0; i < WN_FLOW_COUNT; i++) {
        uint16_t owed = credits->flow[i].consumed - credits->flow[i].reported;
        int limit = i == WN_FLOW_ACROSS ? credits->across_limit : credits->peer_limit - 1;

        if (owed > 0 && 2 * owed >= limit) {
            return true;
        }
    }
    return false;
}
