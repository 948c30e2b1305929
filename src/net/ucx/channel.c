#include "net/ucx/channel.h"

#include "net/ucx/endpoint.h"
#include "net/ucx/receive.h"
#include "net/ucx/send.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

/* One poll progresses UCX up to this many times, for as long as it finds work. */
enum { PROGRESS_ROUNDS = 4 };

static wn_packet_t *channel_allocate(wn_channel_t *channel)
{
    return wn_pool_get(wn_net_channel(channel)->net->pool);
}

static void channel_push(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);

    if (self->unposted.head != NULL) {
        pthread_mutex_lock(&self->net->lock);
        wn_channel_post_sends(self);
        pthread_mutex_unlock(&self->net->lock);
    }
}

static wn_status_t channel_progress(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    wn_net_t *net = self->net;

    pthread_mutex_lock(&net->lock);
    wn_channel_post_sends(self);
    for (int i = 0; i < PROGRESS_ROUNDS && wn_ucx.ucp_worker_progress(net->worker) != 0; i++) {
    }
    wn_queue_splice(&self->taken, &self->arrived);

    wn_status_t status = net->failure;
    pthread_mutex_unlock(&net->lock);
    return status;
}

static const void *channel_address(wn_channel_t *channel, size_t *size)
{
    const wn_channel_address_t *address = wn_net_channel(channel)->address;

    *size = sizeof *address + address->net_address_size;
    return address;
}

static void channel_note_transport(wn_net_channel_t *channel, const char *name)
{
    size_t length = strlen(channel->transports);

    if (strstr(channel->transports, name) == NULL) {
        snprintf(channel->transports + length, sizeof channel->transports - length, "%s%s",
                 length > 0 ? "+" : "", name);
    }
}

static wn_status_t channel_connect(wn_channel_t *channel, const wn_contact_t *contact,
                                   wn_cause_t *cause)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    wn_address_t address;

    if (!wn_address_read(&address, contact->address, contact->size)) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "a network address is malformed");
    }

    wn_member_t member = {.rank = contact->rank, .channel_id = address.channel.channel_id};
    wn_member_t *grown = realloc(self->members, (self->member_count + 1) * sizeof member);
    if (grown == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    self->members = grown;

    pthread_mutex_lock(&self->net->lock);
    wn_status_t status = wn_ep_get(self->net, contact, &address, &member.ep, cause);
    if (status == WN_OK) {
        self->members[self->member_count++] = member;
        channel_note_transport(self, member.ep->transport);
        status = wn_ucx_check(wn_channel_post_wireup(self, &member), "ucp_am_send_nbx", cause);
    }
    pthread_mutex_unlock(&self->net->lock);
    return status;
}

/* Wireup messages wait until now, because one may arrive before we have connected to its sender. */
static void channel_read_wireups(wn_net_channel_t *channel)
{
    pthread_mutex_lock(&channel->net->lock);
    wn_queue_t wireups = wn_queue_take(&channel->wireups);
    pthread_mutex_unlock(&channel->net->lock);

    for (const wn_node_t *node = wireups.head; node != NULL; node = node->next) {
        const wn_envelope_t *envelope = &((const wn_arrival_t *)node)->envelope;
        wn_member_t *member =
            wn_channel_find_member(channel, wn_channel_find_source(channel, envelope));

        if (member != NULL) {
            member->is_wired_up = true;
            member->can_borrow = envelope->can_borrow && !channel->net->is_for_aggregators;
        }
    }
    wn_arrivals_discard(&wireups);
}

static wn_channel_attr_t channel_query(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    wn_channel_attr_t attr = {.unconnected_rank = -1,
                              .takes_gpu_memory = self->net->knows_cuda,
                              .is_rdma = true,
                              .transports = self->transports};

    channel_read_wireups(self);
    for (size_t i = self->member_count; i-- > 0;) {
        const wn_member_t *member = &self->members[i];

        attr.unconnected_rank = member->is_wired_up ? attr.unconnected_rank : member->rank;
        attr.shared_ranks += member->can_borrow;
        attr.is_rdma &= member->ep->has_rdma;
    }
    return attr;
}

static void channel_free(wn_net_channel_t *channel)
{
    free(channel->members);
    free(channel->address);
    free(channel);
}

static void channel_destroy(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);

    pthread_mutex_lock(&self->net->lock);
    wn_channel_post_sends(self);
    self->net->channels[wn_net_channel_index(self->net, self->id)] = NULL;
    pthread_mutex_unlock(&self->net->lock);

    wn_arrivals_discard(&self->wireups);
    wn_arrivals_discard(&self->arrived);
    wn_arrivals_discard(&self->taken);
    channel_free(self);
}

/* Gives the channel its id, and a place in the net's table. */
static wn_status_t net_register_channel(wn_net_t *net, wn_net_channel_t *channel, wn_cause_t *cause)
{
    size_t index = 0;

    while (index < net->channel_capacity && net->channels[index] != NULL) {
        index++;
    }
    if (index == net->channel_capacity) {
        size_t capacity = 2 * index + 8;
        wn_net_channel_t **grown = realloc(net->channels, capacity * sizeof(wn_net_channel_t *));

        if (grown == NULL) {
            return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
        }
        memset(grown + index, 0, (capacity - index) * sizeof(wn_net_channel_t *));
        net->channels = grown;
        net->channel_capacity = capacity;
    }
    channel->id = (uint64_t)++net->channel_serial << 32 | index;
    if (net->is_for_aggregators &&
        getrandom(&channel->id, sizeof channel->id, 0) != sizeof channel->id) {
        return wn_fail(cause, WN_ERR_IO, "getrandom: %s", strerror(errno));
    }
    net->channels[index] = channel;
    return WN_OK;
}

wn_status_t wn_net_create_channel(wn_transport_t *transport, int rank, wn_channel_t **channel_p,
                                  wn_cause_t *cause)
{
    static const wn_channel_ops_t ops = {
        .allocate = channel_allocate,
        .send = wn_channel_send,
        .push = channel_push,
        .progress = channel_progress,
        .receive = wn_channel_receive,
        .is_flushed = wn_channel_is_flushed,
        .address = channel_address,
        .connect = channel_connect,
        .query = channel_query,
        .destroy = channel_destroy,
    };
    wn_net_t *net = (wn_net_t *)transport;
    size_t size = sizeof *net->address + net->address->worker_size + net->address->pool_size;
    wn_net_channel_t *channel = calloc(1, sizeof *channel);

    if (channel == NULL || (channel->address = malloc(sizeof *channel->address + size)) == NULL) {
        free(channel);
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    channel->super.ops = &ops;
    channel->net = net;
    channel->rank = rank;

    pthread_mutex_lock(&net->lock);
    wn_status_t status = net_register_channel(net, channel, cause);
    pthread_mutex_unlock(&net->lock);
    if (status != WN_OK) {
        channel_free(channel);
        return status;
    }
    *channel->address = (wn_channel_address_t){channel->id, size};
    memcpy(channel->address + 1, net->address, size);
    *channel_p = &channel->super;
    return WN_OK;
}
