#include "net/mux/send.h"

#include "base/assert.h"

static wn_send_t *send_create(wn_mux_channel_t *channel, const wn_member_t *member)
{
    wn_send_t *send = wn_freelist_get(&channel->mux->free_sends);

    if (send != NULL) {
        send->mux = channel->mux;
        send->ep = member->ep;
        send->packet = NULL;
        send->data = NULL;
        send->size = 0;
        send->stream = 0;
        send->is_wireup = false;
        send->has_room = false;
        send->header_size = sizeof(wn_envelope_t);
    }
    return send;
}

static void send_set_envelope(wn_send_t *send, const wn_mux_channel_t *channel,
                              const wn_member_t *member, wn_envelope_t envelope)
{
    envelope.channel_id = member->channel_id;
    envelope.process_id = channel->mux->address->process_id;
    envelope.source = channel->rank;
    memcpy(send->header, &envelope, sizeof envelope);
}

void wn_send_complete(wn_send_t *send, const char *error)
{
    /* A lost wireup message fails one set-up, by its timeout, and must not spoil other channels. */
    if (error != NULL && !send->is_wireup) {
        wn_mux_fail(send->mux, WN_ERR_NETWORK, "a send failed", error);
    }
    atomic_fetch_sub_explicit(&send->ep->sends, 1, memory_order_relaxed);
    send->mux->transfers--;
    wn_packet_release(send->packet);
    wn_freelist_put(&send->mux->free_sends, send);
}

static const char *send_post(wn_send_t *send)
{
    const wn_packet_t *packet = send->packet;

    if (packet != NULL && packet->attachment.data != NULL) {
        wn_assert(packet->size <= WN_HEADER_MAX, "%u bytes precede the attachment", packet->size);
        memcpy(send->header + send->header_size, packet->data, packet->size);
        send->header_size += packet->size;
        send->data = packet->attachment.data;
        send->size = packet->attachment.size;
    } else if (packet != NULL) {
        send->data = packet->data;
        send->size = packet->size;
    }
    if (packet != NULL && send->ep->streams > 1) {
        send->stream = send->ep->turn++ % send->ep->streams;
        send->ep->unflushed |= 1U << send->stream & ~1U;
    }
    atomic_fetch_add_explicit(&send->ep->sends, 1, memory_order_relaxed);
    send->mux->transfers++;

    const char *error = send->mux->driver->post(send);
    if (error != NULL) {
        wn_send_complete(send, error);
    }
    return error;
}

void wn_channel_post_sends(wn_mux_channel_t *channel)
{
    for (wn_node_t *node; (node = wn_queue_pop(&channel->unposted)) != NULL;) {
        send_post((wn_send_t *)node);
    }
}

const char *wn_channel_post_wireup(wn_mux_channel_t *channel, const wn_member_t *member)
{
    wn_envelope_t envelope = {.kind = WN_ENVELOPE_WIREUP,
                              .can_borrow = member->ep->lender.area != NULL};
    wn_send_t *send = send_create(channel, member);

    if (send == NULL) {
        return "out of memory";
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

    if (member->can_borrow && wn_pool_lend(send->mux->pool, packet, &loan.loan)) {
        return loan;
    }
    send->packet = wn_packet_hold(packet);
    return packet->attachment.data != NULL
               ? (wn_envelope_t){.kind = WN_ENVELOPE_SPLIT, .size = packet->size}
               : (wn_envelope_t){.kind = WN_ENVELOPE_PACKET};
}

/* A message costs a network far more than its header does, so a bare one that has not left yet
 * joins the next. Aggregators of other releases would not understand that. */
static wn_send_t *channel_find_room(const wn_mux_channel_t *channel, const wn_member_t *member)
{
    for (wn_node_t *node = channel->unposted.head; node != NULL; node = node->next) {
        wn_send_t *send = (wn_send_t *)node;

        if (send->has_room && send->ep == member->ep && !channel->mux->is_for_aggregators) {
            return send;
        }
    }
    return NULL;
}

wn_status_t wn_channel_send(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                            wn_packet_t *packet)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);
    const wn_member_t *member = wn_channel_find_member(self, rank);

    wn_assert(member != NULL, "rank %d is not connected", rank);
    wn_assert(header_size <= WN_HEADER_MAX, "the header has %zu bytes", header_size);

    wn_send_t *send = channel_find_room(self, member);
    if (send == NULL) {
        if ((send = send_create(self, member)) == NULL) {
            wn_error("no memory for a message to rank %d", rank);
            return WN_ERR_NO_MEMORY;
        }
        wn_queue_push(&self->unposted, &send->node);
    }

    wn_envelope_t envelope = packet != NULL ? send_take_packet(send, member, packet)
                                            : (wn_envelope_t){.kind = WN_ENVELOPE_BARE};
    envelope.earlier_size = send->header_size - sizeof envelope;
    send->has_room = packet == NULL && header_size > 0 && envelope.earlier_size == 0;
    send_set_envelope(send, self, member, envelope);
    memcpy(send->header + send->header_size, header, header_size);
    send->header_size += header_size;
    return WN_OK;
}

/* A packet must not be the last message of its stream (see channel.h), so an empty one follows it.
 * The receiver drops that, as it has no envelope. */
static void member_flush_streams(wn_mux_channel_t *channel, const wn_member_t *member)
{
    pthread_mutex_lock(&channel->mux->lock);
    for (unsigned streams = member->ep->unflushed; streams != 0; streams &= streams - 1) {
        wn_send_t *send = send_create(channel, member);

        if (send == NULL) {
            wn_mux_fail(channel->mux, WN_ERR_NO_MEMORY, "a send failed", "out of memory");
            break;
        }
        send->stream = __builtin_ctz(streams);
        send->header_size = 0;
        send_post(send);
    }
    member->ep->unflushed = 0; /* only now, as other threads read it without the lock */
    pthread_mutex_unlock(&channel->mux->lock);
}

bool wn_channel_is_flushed(wn_channel_t *channel, int rank)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);
    const wn_member_t *member = wn_channel_find_member(self, rank);
    const wn_ep_t *ep = member->ep;

    if (ep->unflushed != 0) {
        member_flush_streams(self, member);
    }
    for (const wn_node_t *node = self->unposted.head; node != NULL; node = node->next) {
        if (((const wn_send_t *)node)->ep == ep) {
            return false;
        }
    }
    return atomic_load_explicit(&ep->sends, memory_order_relaxed) == 0;
}
