/* Sending a message as an active message. */
#include "net/ucx/internal.h"

#include "base/counters.h"

#include <stdlib.h>
#include <string.h>

/* What UCX reads until the send is complete. */
typedef struct {
    wn_net_t *net;
    wn_ep_t *peer;
    wn_packet_t *packet;
    bool is_wireup;
    uint8_t header[sizeof(wn_envelope_t) + 2 * (size_t)WN_HEADER_MAX];
} send_t;

static void send_destroy(send_t *send)
{
    send->peer->sends--;
    send->net->transfers--;
    wn_packet_release(send->packet);
    free(send);
}

static void on_sent(void *request, ucs_status_t status, void *user_data)
{
    send_t *send = user_data;

    /* A lost wireup message fails one set-up, by its timeout, and must not spoil other channels. */
    if (status != UCS_OK && !send->is_wireup) {
        wn_net_fail(send->net, WN_ERR_NETWORK, "a send failed", wn_ucx.ucs_status_string(status));
    }
    send_destroy(send);
    wn_ucx.ucp_request_free(request);
}

/* Hands @send to UCX, with a header of @header_size bytes. */
static ucs_status_t send_start(send_t *send, size_t header_size)
{
    const wn_packet_t *packet = send->packet;
    const void *data = packet != NULL ? packet->data : NULL;
    size_t size = packet != NULL ? packet->size : 0;

    /* Credits already bound what is in flight, so a rendezvous only adds a round trip, unless an
     * RDMA device can then read the packet straight into the receiver's memory. */
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                     UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                 .flags = send->peer->has_rdma ? 0 : UCP_AM_SEND_FLAG_EAGER,
                                 .memory_type = UCS_MEMORY_TYPE_HOST,
                                 .cb.send = on_sent,
                                 .user_data = send};
    if (packet != NULL && packet->attachment.data != NULL) {
        memcpy(send->header + header_size, data, size);
        header_size += size;
        data = packet->attachment.data;
        size = packet->attachment.size;
    }
    if (packet != NULL && packet->attachment.is_on_device) {
        param.memory_type = UCS_MEMORY_TYPE_CUDA;
        wn_counter_add(WN_BYTES_GPUDIRECT, size);
    }

    ucs_status_ptr_t request = wn_ucx.ucp_am_send_nbx(send->peer->endpoint, WN_AM_ID, send->header,
                                                      header_size, data, size, &param);
    if (UCS_PTR_IS_PTR(request)) {
        return UCS_OK;
    }
    send_destroy(send);
    return UCS_PTR_STATUS(request);
}

ucs_status_t wn_channel_post(wn_net_channel_t *channel, const wn_member_t *member,
                             wn_envelope_t envelope, const void *header, size_t header_size,
                             wn_packet_t *packet)
{
    send_t *send = malloc(sizeof *send);

    if (send == NULL) {
        return UCS_ERR_NO_MEMORY;
    }
    *send = (send_t){.net = channel->net, .peer = member->peer, .packet = wn_packet_hold(packet)};
    send->is_wireup = envelope.kind == WN_ENVELOPE_WIREUP;
    send->peer->sends++;
    send->net->transfers++;

    envelope.channel_id = member->channel_id;
    envelope.process_id = channel->net->process_id;
    envelope.source = channel->rank;
    memcpy(send->header, &envelope, sizeof envelope);
    if (header_size > 0) {
        memcpy(send->header + sizeof envelope, header, header_size);
    }
    return send_start(send, sizeof envelope + header_size);
}

static wn_envelope_t staging_lend(wn_staging_t *staging, const wn_packet_t *packet)
{
    const wn_attachment_t *attachment = &packet->attachment;
    uint8_t *start = (uint8_t *)attachment->data - packet->size;
    size_t part = attachment->loans - staging->loans;

    memcpy(start, packet->data, packet->size);
    atomic_fetch_add_explicit(attachment->loans, 1, memory_order_release);
    return (wn_envelope_t){.kind = WN_ENVELOPE_STAGING,
                           .index = part,
                           .size = packet->size + attachment->size,
                           .offset = start - staging->parts[part]};
}

/* Lends the packet if it can, and then sets it to NULL. */
static wn_envelope_t envelope_for(wn_net_t *net, const wn_ep_t *peer, wn_packet_t **packet_p)
{
    wn_packet_t *packet = *packet_p;

    if (packet == NULL) {
        return (wn_envelope_t){.kind = WN_ENVELOPE_BARE};
    }
    if (packet->attachment.data != NULL) {
        if (packet->attachment.is_on_device || !peer->borrows) {
            return (wn_envelope_t){.kind = WN_ENVELOPE_SPLIT, .size = packet->size};
        }
        *packet_p = NULL;
        return staging_lend(wn_segment_staging(net->pool.segment), packet);
    }

    int index = wn_pool_index(&net->pool, packet);
    if (index < 0 || !peer->borrows) {
        return (wn_envelope_t){.kind = WN_ENVELOPE_PACKET};
    }
    wn_pool_lend(&net->pool, index);
    *packet_p = NULL;
    return (wn_envelope_t){.kind = WN_ENVELOPE_LOAN, .index = index, .size = packet->size};
}

wn_status_t wn_channel_send(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                            wn_packet_t *packet)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    wn_net_t *net = self->net;
    const wn_member_t *member = wn_channel_find_member(self, rank);

    pthread_mutex_lock(&net->lock);
    wn_envelope_t envelope = envelope_for(net, member->peer, &packet);
    ucs_status_t sent = wn_channel_post(self, member, envelope, header, header_size, packet);
    if (sent != UCS_OK) {
        wn_net_fail(net, WN_ERR_NETWORK, "ucp_am_send_nbx", wn_ucx.ucs_status_string(sent));
    }

    wn_status_t status = net->failure;
    pthread_mutex_unlock(&net->lock);
    return status;
}

bool wn_channel_is_flushed(wn_channel_t *channel, int rank)
{
    wn_net_channel_t *self = wn_net_channel(channel);

    pthread_mutex_lock(&self->net->lock);
    bool is_flushed = wn_channel_find_member(self, rank)->peer->sends == 0;
    pthread_mutex_unlock(&self->net->lock);
    return is_flushed;
}
