#include "net/mux/state.h"

wn_mux_channel_t *wn_mux_find_channel(const wn_mux_t *mux, uint64_t id)
{
    size_t first = mux->is_for_aggregators ? 0 : (uint32_t)id;
    size_t end = mux->is_for_aggregators ? SIZE_MAX : first + 1;

    for (size_t i = first; i < WN_MIN(end, mux->channel_capacity); i++) {
        if (mux->channels[i] != NULL && mux->channels[i]->id == id) {
            return mux->channels[i];
        }
    }
    return NULL;
}

wn_ep_t *wn_mux_find_ep(const wn_mux_t *mux, uint64_t process_id)
{
    wn_ep_t *ep = mux->eps;

    while (ep != NULL && ep->process_id != process_id) {
        ep = ep->next;
    }
    return ep;
}

wn_member_t *wn_channel_find_member(const wn_mux_channel_t *channel, int rank)
{
    for (size_t i = 0; i < channel->member_count; i++) {
        if (channel->members[i].rank == rank) {
            return &channel->members[i];
        }
    }
    return NULL;
}

int wn_channel_find_source(const wn_mux_channel_t *channel, const wn_envelope_t *envelope)
{
    if (!channel->mux->is_for_aggregators) {
        return envelope->source;
    }
    for (size_t i = 0; i < channel->member_count; i++) {
        if (channel->members[i].ep->process_id == envelope->process_id) {
            return channel->members[i].rank;
        }
    }
    return -1;
}

void wn_mux_fail(wn_mux_t *mux, wn_status_t status, const char *what, const char *why)
{
    if (mux->failure == WN_OK) {
        wn_log(mux->is_for_aggregators ? WN_LOG_INFO : WN_LOG_ERROR, "%s: %s", what, why);
        mux->failure = status;
    }
}
