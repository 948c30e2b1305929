#include "net/ucx/send.h"

#include "base/assert.h"
#include "base/counters.h"

static wn_send_t *send_create(wn_net_channel_t *channel, const wn_member_t *member)
{
    wn_send_t *send = wn_freelist_get(&channel->net->free_sends);

    if (send != NULL) {
        send->net = channel->net;
        send->ep = member->ep;
        send->packet = NULL;
        send->is_wireup = false;
    }
    return send;
}

static void send_set_envelope(wn_send_t *send, const wn_net_channel_t *channel,
                              const wn_member_t *member, wn_envelope_t envelope)
{
    envelope.channel_id = member->channel_id;
    envelope.process_id = channel->net->process_id;
    envelope.source = channel->rank;
    memcpy(send->header, &envelope, sizeof envelope);
    send->header_size = sizeof envelope;
}

static void send_complete(wn_send_t *send)
{
    atomic_fetch_sub_explicit(&send->ep->sends, 1, memory_order_relaxed);
    send->net->transfers--;
    wn_packet_release(send->packet);
    wn_freelist_put(&send->net->free_sends, send);
}

static void on_sent(void *request, ucs_status_t status, void *user_data)
{
    wn_send_t *send = user_data;

    /* A lost wireup message fails one set-up, by its timeout, and must not spoil other channels. */
    if (status != UCS_OK && !send->is_wireup) {
        wn_net_fail(send->net, WN_ERR_NETWORK, "a send failed", wn_ucx.ucs_status_string(status));
    }
    send_complete(send);
    wn_ucx.ucp_request_free(request);
}

static ucs_status_t send_post(wn_send_t *send)
{
    const wn_packet_t *packet = send->packet;
    const void *data = packet != NULL ? packet->data : NULL;
    size_t size = packet != NULL ? packet->size : 0;

    /* Credits already bound what is in flight, so a rendezvous only adds a round trip, unless an
     * RDMA device can then read the packet straight into the receiver's memory. */
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                     UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                 .flags = send->ep->has_rdma ? 0 : UCP_AM_SEND_FLAG_EAGER,
                                 .memory_type = UCS_MEMORY_TYPE_HOST,
                                 .cb.send = on_sent,
                                 .user_data = send};
    if (packet != NULL && packet->attachment.data != NULL) {
        wn_assert(size <= WN_HEADER_MAX, "%zu bytes come before the attachment", size);
        memcpy(send->header + send->header_size, data, size);
        send->header_size += size;
        data = packet->attachment.data;
        size = packet->attachment.size;
    }
    if (packet != NULL && packet->attachment.is_on_device) {
        param.memory_type = UCS_MEMORY_TYPE_CUDA;
        wn_counter_add(WN_BYTES_GPUDIRECT, size);
    }
    atomic_fetch_add_explicit(&send->ep->sends, 1, memory_order_relaxed);
    send->net->transfers++;

    ucs_status_ptr_t request = wn_ucx.ucp_am_send_nbx(send->ep->handle, WN_AM_ID, send->header,
                                                      send->header_size, data, size, &param);
    if (UCS_PTR_IS_PTR(request)) {
        return UCS_OK;
    }
    send_complete(send);
    return UCS_PTR_STATUS(request);
}

void wn_channel_post_sends(wn_net_channel_t *channel)
{
    for (wn_node_t *node; (node = wn_queue_pop(&channel->unposted)) != NULL;) {
        ucs_status_t status = send_post((wn_send_t *)node);

        if (status != UCS_OK) {
            wn_net_fail(channel->net, WN_ERR_NETWORK, "ucp_am_send_nbx",
                        wn_ucx.ucs_status_string(status));
        }
    }
}

ucs_status_t wn_channel_post_wireup(wn_net_channel_t *channel, const wn_member_t *member)
{
    wn_envelope_t envelope = {.kind = WN_ENVELOPE_WIREUP,
                              .can_borrow = member->ep->lender.area != NULL};
    wn_send_t *send = send_create(channel, member);

    if (send == NULL) {
        return UCS_ERR_NO_MEMORY;
    }
    send->is_wireup = true;
    send_set_envelope(send, channel, member, envelope);
    return send_post(send);
}

/* Lends @packet to a member that can read it in place. Otherwise it travels with the send. */
static wn_envelope_t send_take_packet(wn_send_t *send, const wn_member_t *member,
                                      wn_packet_t *packet)
{
    wn_envelope_t loan = {.kind = WN_ENVELOPE_LOAN, .size = packet->size + packet->attachment.size};

    if (member->can_borrow && wn_pool_lend(send->net->pool, packet, &loan.loan)) {
        return loan;
    }
    send->packet = wn_packet_hold(packet);
    return packet->attachment.data != NULL
               ? (wn_envelope_t){.kind = WN_ENVELOPE_SPLIT, .size = packet->size}
               : (wn_envelope_t){.kind = WN_ENVELOPE_PACKET};
}

wn_status_t wn_channel_send(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                            wn_packet_t *packet)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    const wn_member_t *member = wn_channel_find_member(self, rank);

    wn_assert(member != NULL, "rank %d is not connected", rank);
    wn_assert(header_size <= WN_HEADER_MAX, "the header has %zu bytes", header_size);

    wn_send_t *send = send_create(self, member);
    if (send == NULL) {
        wn_error("no memory for a message to rank %d", rank);
        return WN_ERR_NO_MEMORY;
    }
    send_set_envelope(send, self, member,
                      packet != NULL ? send_take_packet(send, member, packet)
                                     : (wn_envelope_t){.kind = WN_ENVELOPE_BARE});
    memcpy(send->header + send->header_size, header, header_size);
    send->header_size += header_size;
    wn_queue_push(&self->unposted, &send->node);
    return WN_OK;
}

bool wn_channel_is_flushed(wn_channel_t *channel, int rank)
{
    const wn_net_channel_t *self = wn_net_channel(channel);
    const wn_ep_t *ep = wn_channel_find_member(self, rank)->ep;

    for (const wn_node_t *node = self->unposted.head; node != NULL; node = node->next) {
        if (((const wn_send_t *)node)->ep == ep) {
            return false;
        }
    }
    return atomic_load_explicit(&ep->sends, memory_order_relaxed) == 0;
}
