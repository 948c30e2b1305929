#include "net/mux/channel.h"

#include "net/mux/receive.h"
#include "net/mux/send.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

static wn_packet_t *channel_allocate(wn_channel_t *channel)
{
    return wn_pool_get(wn_mux_channel(channel)->mux->pool);
}

static void channel_push(wn_channel_t *channel)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);

    if (self->unposted.head != NULL) {
        pthread_mutex_lock(&self->mux->lock);
        wn_channel_post_sends(self);
        pthread_mutex_unlock(&self->mux->lock);
    }
}

static wn_status_t channel_progress(wn_channel_t *channel)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);
    wn_mux_t *mux = self->mux;

    pthread_mutex_lock(&mux->lock);
    wn_channel_post_sends(self);
    mux->driver->poll(mux);
    wn_queue_splice(&self->taken, &self->arrived);

    wn_status_t status = mux->failure;
    pthread_mutex_unlock(&mux->lock);
    return status;
}

static const void *channel_address(wn_channel_t *channel, size_t *size)
{
    const wn_channel_address_t *address = wn_mux_channel(channel)->address;

    *size = sizeof *address + address->mux_address_size;
    return address;
}

static void channel_note_device(wn_mux_channel_t *channel, const char *name)
{
    size_t length = strlen(channel->devices);

    if (strstr(channel->devices, name) == NULL) {
        snprintf(channel->devices + length, sizeof channel->devices - length, "%s%s",
                 length > 0 ? "+" : "", name);
    }
}

/* Finds the endpoint to the process at @address, or makes one. */
static wn_status_t mux_get_ep(wn_mux_t *mux, const wn_contact_t *contact,
                              const wn_address_t *address, wn_ep_t **ep_p, wn_cause_t *cause)
{
    wn_pool_address_t pool;

    if ((*ep_p = wn_mux_find_ep(mux, address->mux.process_id)) != NULL) {
        return WN_OK;
    }

    wn_ep_t *ep = calloc(1, mux->driver->ep_size + address->mux.driver_size);
    if (ep == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    memcpy((uint8_t *)ep + mux->driver->ep_size, address->driver, address->mux.driver_size);

    wn_status_t status = mux->driver->connect(mux, ep, cause);
    if (status != WN_OK) {
        free(ep);
        return status;
    }
    if (contact->is_local && ep->may_share_memory && address->mux.pool_size == sizeof pool) {
        memcpy(&pool, address->driver + address->mux.driver_size, sizeof pool);
        wn_lender_open(&ep->lender, mux->pool, &pool);
    }
    wn_debug("connected to rank %d over %s%s", contact->rank, ep->device,
             ep->lender.area != NULL ? ", and mapped its packets" : "");
    ep->process_id = address->mux.process_id;
    ep->next = mux->eps;
    *ep_p = mux->eps = ep;
    return WN_OK;
}

static wn_status_t channel_connect(wn_channel_t *channel, const wn_contact_t *contact,
                                   wn_cause_t *cause)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);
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

    pthread_mutex_lock(&self->mux->lock);
    wn_status_t status = mux_get_ep(self->mux, contact, &address, &member.ep, cause);
    if (status == WN_OK) {
        self->members[self->member_count++] = member;
        channel_note_device(self, member.ep->device);

        const char *error = wn_channel_post_wireup(self, &member);
        if (error != NULL) {
            status = wn_fail(cause, WN_ERR_NETWORK, "sending to rank %d: %s", contact->rank, error);
        }
    }
    pthread_mutex_unlock(&self->mux->lock);
    return status;
}

/* Wireup messages wait until now, because one may arrive before we have connected to its sender. */
static void channel_read_wireups(wn_mux_channel_t *channel)
{
    pthread_mutex_lock(&channel->mux->lock);
    wn_queue_t wireups = wn_queue_take(&channel->wireups);
    pthread_mutex_unlock(&channel->mux->lock);

    for (const wn_node_t *node = wireups.head; node != NULL; node = node->next) {
        const wn_envelope_t *envelope = &((const wn_arrival_t *)node)->envelope;
        wn_member_t *member =
            wn_channel_find_member(channel, wn_channel_find_source(channel, envelope));

        if (member != NULL) {
            member->is_wired_up = true;
            member->can_borrow = envelope->can_borrow && !channel->mux->is_for_aggregators;
        }
    }
    wn_arrivals_discard(&wireups);
}

static wn_channel_attr_t channel_query(wn_channel_t *channel)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);
    wn_channel_attr_t attr = {.unconnected_rank = -1,
                              .takes_gpu_memory = self->mux->takes_gpu_memory,
                              .is_rdma = true,
                              .streams = 1,
                              .devices = self->devices};

    channel_read_wireups(self);
    for (size_t i = self->member_count; i-- > 0;) {
        const wn_member_t *member = &self->members[i];

        attr.unconnected_rank = member->is_wired_up ? attr.unconnected_rank : member->rank;
        attr.shared_ranks += member->can_borrow;
        attr.streams = WN_MAX(attr.streams, member->ep->streams);
        attr.is_rdma &= member->ep->has_rdma;
    }
    return attr;
}

static bool channel_set_streams(wn_channel_t *channel, unsigned count)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);
    wn_mux_t *mux = self->mux;
    bool has_all = mux->driver->add_streams != NULL;

    pthread_mutex_lock(&mux->lock);
    for (size_t i = 0; i < self->member_count && has_all; i++) {
        wn_ep_t *ep = self->members[i].ep;

        has_all = mux->driver->add_streams(mux, ep, count);
        ep->streams = has_all ? count : ep->streams;
    }
    pthread_mutex_unlock(&mux->lock);
    return has_all;
}

static void channel_free(wn_mux_channel_t *channel)
{
    free(channel->members);
    free(channel->address);
    free(channel);
}

static void channel_destroy(wn_channel_t *channel)
{
    wn_mux_channel_t *self = wn_mux_channel(channel);

    pthread_mutex_lock(&self->mux->lock);
    wn_channel_post_sends(self);
    self->mux->channels[self->index] = NULL;
    pthread_mutex_unlock(&self->mux->lock);

    wn_arrivals_discard(&self->wireups);
    wn_arrivals_discard(&self->arrived);
    wn_arrivals_discard(&self->taken);
    channel_free(self);
}

/* Gives the channel its id, and a place in the multiplexer's table. */
static wn_status_t mux_register_channel(wn_mux_t *mux, wn_mux_channel_t *channel, wn_cause_t *cause)
{
    size_t index = 0;

    while (index < mux->channel_capacity && mux->channels[index] != NULL) {
        index++;
    }
    if (index == mux->channel_capacity) {
        size_t capacity = 2 * index + 8;
        wn_mux_channel_t **grown = realloc(mux->channels, capacity * sizeof(wn_mux_channel_t *));

        if (grown == NULL) {
            return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
        }
        memset(grown + index, 0, (capacity - index) * sizeof(wn_mux_channel_t *));
        mux->channels = grown;
        mux->channel_capacity = capacity;
    }
    channel->index = index;
    channel->id = (uint64_t)++mux->channel_serial << 32 | index;
    if (mux->is_for_aggregators &&
        getrandom(&channel->id, sizeof channel->id, 0) != sizeof channel->id) {
        return wn_fail(cause, WN_ERR_IO, "getrandom: %s", strerror(errno));
    }
    mux->channels[index] = channel;
    return WN_OK;
}

wn_status_t wn_mux_create_channel(wn_transport_t *transport, int rank, wn_channel_t **channel_p,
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
        .set_streams = channel_set_streams,
        .destroy = channel_destroy,
    };
    wn_mux_t *mux = (wn_mux_t *)transport;
    size_t size = sizeof *mux->address + mux->address->driver_size + mux->address->pool_size;
    wn_mux_channel_t *channel = calloc(1, sizeof *channel);

    if (channel == NULL || (channel->address = malloc(sizeof *channel->address + size)) == NULL) {
        free(channel);
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    channel->super.ops = &ops;
    channel->mux = mux;
    channel->rank = rank;

    pthread_mutex_lock(&mux->lock);
    wn_status_t status = mux_register_channel(mux, channel, cause);
    pthread_mutex_unlock(&mux->lock);
    if (status != WN_OK) {
        channel_free(channel);
        return status;
    }
    *channel->address = (wn_channel_address_t){channel->id, size};
    memcpy(channel->address + 1, mux->address, size);
    *channel_p = &channel->super;
    return WN_OK;
}
