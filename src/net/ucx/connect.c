/* Making channels, and connecting them to other processes. */
#include "net/ucx/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static wn_packet_t *channel_allocate(wn_channel_t *channel)
{
    return wn_pool_get(&wn_net_channel(channel)->net->pool);
}

static const wn_channel_ops_t channel_ops = {
    .allocate = channel_allocate,
    .send = wn_channel_send,
    .progress = wn_channel_progress,
    .receive = wn_channel_receive,
    .is_flushed = wn_channel_is_flushed,
};

static wn_status_t net_enrol(wn_net_t *net, wn_net_channel_t *channel)
{
    size_t place = 0;

    while (place < net->channel_capacity && net->channels[place] != NULL) {
        place++;
    }
    if (place == net->channel_capacity) {
        size_t capacity = 2 * place + 8;
        wn_net_channel_t **grown = realloc(net->channels, capacity * sizeof(wn_net_channel_t *));

        if (grown == NULL) {
            return WN_ERR_NO_MEMORY;
        }
        memset(grown + place, 0, (capacity - place) * sizeof(wn_net_channel_t *));
        net->channels = grown;
        net->channel_capacity = capacity;
    }
    channel->id = (uint64_t)++net->channel_serial << 32 | place;
    if (net->is_remote && getrandom(&channel->id, sizeof channel->id, 0) != sizeof channel->id) {
        return WN_ERR_IO;
    }
    net->channels[place] = channel;
    return WN_OK;
}

wn_status_t wn_channel_create(wn_net_t *net, int rank, wn_channel_t **channel_p, uint64_t *id)
{
    wn_net_channel_t *channel = malloc(sizeof *channel);

    if (channel == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    *channel = (wn_net_channel_t){.super.ops = &channel_ops, .net = net, .rank = rank};

    pthread_mutex_lock(&net->lock);
    wn_status_t status = net_enrol(net, channel);
    pthread_mutex_unlock(&net->lock);
    if (status != WN_OK) {
        free(channel);
        return status;
    }
    *channel_p = &channel->super;
    *id = channel->id;
    return WN_OK;
}

void wn_channel_destroy(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);

    if (self == NULL) {
        return;
    }
    pthread_mutex_lock(&self->net->lock);
    self->net->channels[wn_net_place(self->net, self->id)] = NULL;
    pthread_mutex_unlock(&self->net->lock);

    wn_arrivals_discard(&self->wireups);
    wn_arrivals_discard(&self->arrived);
    wn_arrivals_discard(&self->taken);
    free(self->members);
    free(self);
}

wn_ep_t *wn_net_find_peer(const wn_net_t *net, uint64_t id)
{
    wn_ep_t *peer = net->peers;

    while (peer != NULL && peer->id != id) {
        peer = peer->next;
    }
    return peer;
}

wn_member_t *wn_channel_find_member(const wn_net_channel_t *channel, int rank)
{
    for (size_t i = 0; i < channel->member_count; i++) {
        if (channel->members[i].rank == rank) {
            return &channel->members[i];
        }
    }
    return NULL;
}

int wn_channel_find_source(const wn_net_channel_t *channel, const wn_envelope_t *envelope)
{
    if (!channel->net->is_remote) {
        return envelope->source;
    }
    for (size_t i = 0; i < channel->member_count; i++) {
        if (channel->members[i].peer->id == envelope->process_id) {
            return channel->members[i].rank;
        }
    }
    return -1;
}

/* UCX 1.13 names an endpoint's transports only in print. */
static bool endpoint_has_rdma(ucp_ep_h endpoint)
{
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");

    if (stream != NULL) {
        wn_ucx.ucp_ep_print_info(endpoint, stream);
        fclose(stream);
    }
    return strstr(text, ":rc_") != NULL || strstr(text, ":dc_") != NULL;
}

/* Failing is no error: the peer's packets are then copied to us. */
static void peer_map_segment(wn_ep_t *peer, const wn_address_t *address, const void *key)
{
    void *mapped;

    if (wn_ucx.ucp_ep_rkey_unpack(peer->endpoint, key, &peer->key) != UCS_OK) {
        peer->key = NULL;
    } else if (wn_ucx.ucp_rkey_ptr(peer->key, address->segment, &mapped) == UCS_OK &&
               ((wn_segment_t *)mapped)->owner == peer->id) {
        peer->segment = mapped;
    }
}

static void on_peer_failure(void *net, WN_UNUSED ucp_ep_h endpoint, ucs_status_t status)
{
    wn_net_fail(net, WN_ERR_NETWORK, "a connection failed", wn_ucx.ucs_status_string(status));
}

static wn_status_t net_get_peer(wn_net_t *net, const wn_contact_t *contact, wn_ep_t **peer_p,
                                wn_cause_t *cause)
{
    const char *worker = (const char *)contact->address + sizeof(wn_address_t);
    wn_address_t address;

    memcpy(&address, contact->address, sizeof address);
    if ((*peer_p = wn_net_find_peer(net, address.process_id)) != NULL) {
        return WN_OK;
    }

    wn_ep_t *peer = calloc(1, sizeof *peer);
    if (peer == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    /* Not between ranks: noticing a peer's death turns shared memory off. */
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = (const ucp_address_t *)worker,
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {on_peer_failure, net}};
    if (net->is_remote) {
        params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    }

    ucs_status_t status = wn_ucx.ucp_ep_create(net->worker, &params, &peer->endpoint);
    if (status != UCS_OK) {
        free(peer);
        return wn_fail(cause, WN_ERR_NETWORK, "ucp_ep_create to rank %d: %s", contact->rank,
                       wn_ucx.ucs_status_string(status));
    }

    peer->id = address.process_id;
    peer->has_rdma = endpoint_has_rdma(peer->endpoint);
    if (contact->is_on_host && address.key_size > 0) {
        peer_map_segment(peer, &address, worker + address.worker_size);
    }
    peer->next = net->peers;
    *peer_p = net->peers = peer;
    return WN_OK;
}

static wn_status_t channel_connect(wn_net_channel_t *channel, const wn_contact_t *contact,
                                   wn_cause_t *cause)
{
    wn_member_t member = {.rank = contact->rank, .channel_id = contact->channel_id};
    wn_member_t *grown = realloc(channel->members, (channel->member_count + 1) * sizeof member);

    if (grown == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    channel->members = grown;

    wn_status_t status = net_get_peer(channel->net, contact, &member.peer, cause);
    if (status != WN_OK) {
        return status;
    }
    channel->members[channel->member_count++] = member;

    wn_envelope_t wireup = {.kind = WN_ENVELOPE_WIREUP, .index = member.peer->segment != NULL};
    return wn_ucx_check(wn_channel_post(channel, &member, wireup, NULL, 0, NULL), "ucp_am_send_nbx",
                        cause);
}

wn_status_t wn_channel_connect(wn_channel_t *channel, const wn_contact_t *contact,
                               wn_cause_t *cause)
{
    wn_net_channel_t *self = wn_net_channel(channel);

    pthread_mutex_lock(&self->net->lock);
    wn_status_t status = channel_connect(self, contact, cause);
    pthread_mutex_unlock(&self->net->lock);
    return status;
}

size_t wn_channel_count_wireups(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    size_t count = 0;

    pthread_mutex_lock(&self->net->lock);
    for (const wn_node_t *node = self->wireups.head; node != NULL; node = node->next) {
        count++;
    }
    pthread_mutex_unlock(&self->net->lock);
    return count;
}

/* Wireup messages wait until now, as one may come before we have connected to its sender. */
static void channel_read_wireups(wn_net_channel_t *channel)
{
    for (wn_node_t *node; (node = wn_queue_pop(&channel->wireups)) != NULL; free(node)) {
        const wn_envelope_t *envelope = &((wn_arrival_t *)node)->envelope;
        wn_member_t *member =
            wn_channel_find_member(channel, wn_channel_find_source(channel, envelope));

        if (member != NULL) {
            member->is_wired_up = true;
            member->peer->borrows = envelope->index != 0 && !channel->net->is_remote;
        }
    }
}

int wn_channel_find_silent(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    int rank = -1;

    pthread_mutex_lock(&self->net->lock);
    channel_read_wireups(self);
    for (size_t i = 0; i < self->member_count && rank < 0; i++) {
        if (!self->members[i].is_wired_up) {
            rank = self->members[i].rank;
        }
    }
    pthread_mutex_unlock(&self->net->lock);
    return rank;
}

unsigned wn_channel_count_borrowers(wn_channel_t *channel)
{
    wn_net_channel_t *self = wn_net_channel(channel);
    unsigned count = 0;

    pthread_mutex_lock(&self->net->lock);
    for (size_t i = 0; i < self->member_count; i++) {
        count += self->members[i].peer->borrows;
    }
    pthread_mutex_unlock(&self->net->lock);
    return count;
}

bool wn_channel_takes_device_memory(wn_channel_t *channel, bool needs_rdma)
{
    const wn_net_channel_t *self = wn_net_channel(channel);
    bool takes = self->net->knows_cuda;

    for (size_t i = 0; i < self->member_count && needs_rdma; i++) {
        takes &= self->members[i].peer->has_rdma;
    }
    return takes;
}
