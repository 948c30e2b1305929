#include "agg/proto/credits.h"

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
