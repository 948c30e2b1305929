#include "net/ucx/receive.h"

static void arrival_discard(wn_arrival_t *arrival)
{
    wn_packet_release(arrival->message.packet);
    wn_freelist_put(&arrival->net->free_arrivals, arrival);
}

void wn_arrivals_discard(wn_queue_t *arrivals)
{
    for (wn_node_t *node; (node = wn_queue_pop(arrivals)) != NULL;) {
        arrival_discard((wn_arrival_t *)node);
    }
}

static void arrival_deliver(wn_arrival_t *arrival)
{
    wn_net_channel_t *channel = wn_net_find_channel(arrival->net, arrival->envelope.channel_id);
    bool is_wireup = arrival->envelope.kind == WN_ENVELOPE_WIREUP;

    /* If there is no channel, its team has been destroyed. */
    if (channel == NULL || (is_wireup && arrival->net->can_sleep)) {
        arrival_discard(arrival);
    } else if (is_wireup) {
        arrival->net->wireups++;
        wn_queue_push(&channel->wireups, &arrival->node);
    } else {
        wn_queue_push(&channel->arrived, &arrival->node);
    }
}

static void arrival_fail(wn_arrival_t *arrival, wn_status_t status, const char *why)
{
    wn_net_fail(arrival->net, status, "a message was lost", why);
    arrival_discard(arrival);
}

static void arrival_complete(wn_arrival_t *arrival, ucs_status_t status)
{
    arrival->net->transfers--;
    if (status == UCS_OK) {
        arrival_deliver(arrival);
    } else {
        arrival_fail(arrival, WN_ERR_NETWORK, wn_ucx.ucs_status_string(status));
    }
}

static void on_fetched(void *request, ucs_status_t status, WN_UNUSED size_t size, void *user_data)
{
    arrival_complete(user_data, status);
    wn_ucx.ucp_request_free(request);
}

/* How many of the packet's bytes came in the header. */
static size_t envelope_head_size(const wn_envelope_t *envelope)
{
    return envelope->kind == WN_ENVELOPE_SPLIT ? envelope->size : 0;
}

static void arrival_fetch(wn_arrival_t *arrival, void *descriptor)
{
    wn_packet_t *packet = arrival->message.packet;
    size_t head = envelope_head_size(&arrival->envelope);
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                 .cb.recv_am = on_fetched,
                                 .user_data = arrival};

    arrival->net->transfers++;
    ucs_status_ptr_t request = wn_ucx.ucp_am_recv_data_nbx(
        arrival->net->worker, descriptor, packet->data + head, packet->size - head, &param);
    if (!UCS_PTR_IS_PTR(request)) {
        arrival_complete(arrival, UCS_PTR_STATUS(request));
    }
}

static wn_status_t arrival_borrow(wn_arrival_t *arrival)
{
    const wn_envelope_t *envelope = &arrival->envelope;
    const wn_ep_t *ep = wn_net_find_ep(arrival->net, envelope->process_id);

    return ep != NULL ? wn_pool_borrow(arrival->net->pool, &ep->lender, envelope->loan,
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
    if (size > WN_PACKET_MAX) {
        return WN_ERR_PROTOCOL;
    }
    if ((arrival->message.packet = wn_pool_get(arrival->net->pool)) == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    arrival->message.packet->size = size;
    return WN_OK;
}

/* Reads the active message's header, which comes with @size bytes of data. */
static wn_status_t arrival_open(wn_arrival_t *arrival, const uint8_t *header, size_t header_size,
                                size_t size)
{
    wn_message_t *message = &arrival->message;
    size_t head = envelope_head_size(&arrival->envelope);

    if (header_size - sizeof(wn_envelope_t) - head > WN_HEADER_MAX) {
        return WN_ERR_PROTOCOL;
    }
    message->header_size = header_size - sizeof(wn_envelope_t) - head;
    memcpy(message->header, header + sizeof(wn_envelope_t), message->header_size);

    wn_status_t status = arrival_get_packet(arrival, head + size);
    if (status == WN_OK && head > 0) {
        memcpy(message->packet->data, header + header_size - head, head);
    }
    return status;
}

ucs_status_t wn_net_on_message(void *net, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *param)
{
    wn_envelope_t envelope;

    /* A sender that does not know the channel's id must not be able to fail a remote net. */
    if (header_size < sizeof envelope) {
        return UCS_OK;
    }
    memcpy(&envelope, header, sizeof envelope);
    if (((wn_net_t *)net)->is_for_aggregators &&
        wn_net_find_channel(net, envelope.channel_id) == NULL) {
        return UCS_OK;
    }

    wn_arrival_t *arrival = wn_freelist_get(&((wn_net_t *)net)->free_arrivals);
    if (arrival == NULL) {
        wn_net_fail(net, WN_ERR_NO_MEMORY, "a message was lost", "out of memory");
        return UCS_OK;
    }
    *arrival = (wn_arrival_t){.net = net, .envelope = envelope};

    wn_status_t status = arrival_open(arrival, header, header_size, size);
    if (status != WN_OK) {
        arrival_fail(arrival, status, wn_status_string(status));
    } else if (size > 0 && (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
        arrival_fetch(arrival, data);
    } else {
        /* UCX's copy is misaligned, and over tcp does not outlive this call. */
        if (size > 0) {
            memcpy(arrival->message.packet->data + envelope_head_size(&arrival->envelope), data,
                   size);
        }
        arrival_deliver(arrival);
    }
    return UCS_OK;
}

bool wn_channel_receive(wn_channel_t *channel, wn_message_t *message)
{
    wn_arrival_t *arrival = (wn_arrival_t *)wn_queue_pop(&wn_net_channel(channel)->taken);

    if (arrival == NULL) {
        return false;
    }
    *message = arrival->message;
    message->source = wn_channel_find_source(wn_net_channel(channel), &arrival->envelope);
    wn_freelist_put(&arrival->net->free_arrivals, arrival);
    return true;
}
