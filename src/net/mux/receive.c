#include "net/mux/receive.h"

static void arrival_discard(wn_arrival_t *arrival)
{
    wn_packet_release(arrival->message.packet);
    wn_freelist_put(&arrival->mux->free_arrivals, arrival);
}

void wn_arrivals_discard(wn_queue_t *arrivals)
{
    for (wn_node_t *node; (node = wn_queue_pop(arrivals)) != NULL;) {
        arrival_discard((wn_arrival_t *)node);
    }
}

static void arrival_deliver(wn_arrival_t *arrival)
{
    wn_mux_channel_t *channel = wn_mux_find_channel(arrival->mux, arrival->envelope.channel_id);
    bool is_wireup = arrival->envelope.kind == WN_ENVELOPE_WIREUP;

    /* If there is no channel, its team has been destroyed. */
    if (channel == NULL || (is_wireup && arrival->mux->ignores_wireups)) {
        arrival_discard(arrival);
    } else if (is_wireup) {
        channel->wireup_count++;
        wn_queue_push(&channel->wireups, &arrival->node);
    } else {
        wn_queue_push(&channel->arrived, &arrival->node);
    }
}

static void arrival_fail(wn_arrival_t *arrival, wn_status_t status, const char *why)
{
    wn_mux_fail(arrival->mux, status, "a message was lost", why);
    arrival_discard(arrival);
}

void wn_arrival_complete(wn_arrival_t *arrival, const char *error)
{
    arrival->mux->transfers--;
    if (error == NULL) {
        arrival_deliver(arrival);
    } else {
        arrival_fail(arrival, WN_ERR_NETWORK, error);
    }
}

/* How many of the packet's bytes came in the header. */
static size_t envelope_head_size(const wn_envelope_t *envelope)
{
    return envelope->kind == WN_ENVELOPE_SPLIT ? envelope->size : 0;
}

static size_t envelope_earlier_size(const wn_envelope_t *envelope)
{
    return envelope->kind != WN_ENVELOPE_WIREUP ? envelope->earlier_size : 0;
}

static wn_status_t arrival_borrow(wn_arrival_t *arrival)
{
    const wn_envelope_t *envelope = &arrival->envelope;
    const wn_ep_t *ep = wn_mux_find_ep(arrival->mux, envelope->process_id);

    return ep != NULL ? wn_pool_borrow(arrival->mux->pool, &ep->lender, envelope->loan,
                                       envelope->size, &arrival->message.packet)
                      : WN_ERR_PROTOCOL;
}

/* Gives the arrival its packet: a lent one, or an unfilled one of @size bytes. */
static wn_status_t arrival_get_packet(wn_arrival_t *arrival, size_t size)
{
    if (arrival->envelope.kind == WN_ENVELOPE_LOAN && size == 0) {
        return arrival_borrow(arrival);
    }
    if (arrival->envelope.kind != WN_ENVELOPE_PACKET &&
        arrival->envelope.kind != WN_ENVELOPE_SPLIT) {
        return size == 0 && arrival->envelope.kind <= WN_ENVELOPE_WIREUP ? WN_OK : WN_ERR_PROTOCOL;
    }
    if (size > (arrival->mux->is_for_aggregators ? WN_PACKET_MAX : WN_LARGE_PACKET_MAX)) {
        return WN_ERR_PROTOCOL;
    }

    wn_packet_t **packet = &arrival->message.packet;
    if (*packet == NULL) {
        *packet = (size > WN_PACKET_MAX ? wn_pool_get_large : wn_pool_get)(arrival->mux->pool);
    }
    if (*packet == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    (*packet)->size = size;
    arrival->destination = (*packet)->data + envelope_head_size(&arrival->envelope);
    return WN_OK;
}

/* Reads the message's header, which comes with @size bytes of data. */
static wn_status_t arrival_open(wn_arrival_t *arrival, const uint8_t *header, size_t header_size,
                                size_t size)
{
    wn_message_t *message = &arrival->message;
    size_t head = envelope_head_size(&arrival->envelope);
    size_t start = sizeof(wn_envelope_t) + envelope_earlier_size(&arrival->envelope);

    if (header_size - start - head > WN_HEADER_MAX ||
        envelope_earlier_size(&arrival->envelope) >
            (arrival->mux->is_for_aggregators ? 0 : WN_HEADER_MAX)) {
        return WN_ERR_PROTOCOL;
    }
    message->header_size = header_size - start - head;
    memcpy(message->header, header + start, message->header_size);

    wn_status_t status = arrival_get_packet(arrival, head + size);
    if (status == WN_OK && head > 0) {
        memcpy(message->packet->data, header + header_size - head, head);
    }
    return status;
}

/* A sender that does not know the channel's id must not be able to fail an aggregator's lane. */
static bool mux_accepts(const wn_mux_t *mux, const void *header, size_t header_size,
                        wn_envelope_t *envelope)
{
    if (header_size < sizeof *envelope) {
        return false;
    }
    memcpy(envelope, header, sizeof *envelope);
    return !mux->is_for_aggregators || wn_mux_find_channel(mux, envelope->channel_id) != NULL;
}

static wn_arrival_t *arrival_create(wn_mux_t *mux, const wn_envelope_t *envelope)
{
    wn_arrival_t *arrival = wn_freelist_get(&mux->free_arrivals);

    if (arrival == NULL) {
        wn_mux_fail(mux, WN_ERR_NO_MEMORY, "a message was lost", "out of memory");
        return NULL;
    }
    *arrival = (wn_arrival_t){.mux = mux, .envelope = *envelope};
    return arrival;
}

/* Delivers the bare header that has come along with another message, if any has. */
static void deliver_earlier(wn_mux_t *mux, const wn_envelope_t *envelope, const uint8_t *header)
{
    size_t size = envelope_earlier_size(envelope);
    wn_arrival_t *arrival = size > 0 ? arrival_create(mux, envelope) : NULL;

    if (arrival != NULL) {
        arrival->message.header_size = size;
        memcpy(arrival->message.header, header + sizeof *envelope, size);
        arrival_deliver(arrival);
    }
}

wn_arrival_t *wn_arrival_begin(wn_mux_t *mux, const void *header, size_t header_size, size_t size,
                               wn_packet_t *packet)
{
    wn_envelope_t envelope;
    wn_arrival_t *arrival =
        mux_accepts(mux, header, header_size, &envelope) ? arrival_create(mux, &envelope) : NULL;

    if (arrival == NULL) {
        wn_packet_release(packet);
        return NULL;
    }
    arrival->message.packet = packet;

    wn_status_t status = arrival_open(arrival, header, header_size, size);
    if (status != WN_OK) {
        arrival_fail(arrival, status, wn_status_string(status));
        return NULL;
    }
    deliver_earlier(mux, &envelope, header);
    mux->transfers++;
    return arrival;
}

bool wn_channel_receive(wn_channel_t *channel, wn_message_t *message)
{
    wn_arrival_t *arrival = (wn_arrival_t *)wn_queue_pop(&wn_mux_channel(channel)->taken);

    if (arrival == NULL) {
        return false;
    }
    *message = arrival->message;
    message->source = wn_channel_find_source(wn_mux_channel(channel), &arrival->envelope);
    wn_freelist_put(&arrival->mux->free_arrivals, arrival);
    return true;
}
