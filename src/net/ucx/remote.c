#include "net/ucx/remote.h"

#include "net/mux/channel.h"
#include "net/ucx/endpoint.h"
#include "net/ucx/message.h"

/* It guards the list, and each net's key and count of users. */
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static wn_net_t *shared; /* the latest first */

/* A rank's net has not been polled since its last sum, and its aggregator may have gone since. A
 * daemon's net is polled only by the thread that sleeps on it. */
static bool net_works(wn_net_t *net)
{
    pthread_mutex_lock(&net->super.lock);
    if (!net->super.ignores_wireups) {
        wn_net_poll(&net->super);
    }

    bool works = net->super.failure == WN_OK;
    pthread_mutex_unlock(&net->super.lock);
    return works;
}

bool wn_remote_find(wn_remote_t *remote, uint64_t key)
{
    pthread_mutex_lock(&shared_lock);

    wn_net_t *net = shared;
    while (net != NULL && net->key != key) {
        net = net->next;
    }
    if (net != NULL && net_works(net)) {
        net->users++;
        remote->net = net;
    }
    pthread_mutex_unlock(&shared_lock);
    return remote->net != NULL;
}

wn_status_t wn_remote_open(wn_remote_t *remote, wn_net_options_t options, size_t address_max,
                           wn_cause_t *cause)
{
    size_t size;

    options.is_for_aggregators = true;

    wn_status_t status = remote->net == NULL ? wn_net_open(&options, &remote->net, cause) : WN_OK;
    if (status == WN_OK) {
        status = wn_mux_create_channel(&remote->net->super.super, 0, &remote->channel, cause);
    }
    if (status != WN_OK) {
        return status;
    }
    remote->channel->ops->address(remote->channel, &size);
    if (size > address_max) {
        return wn_fail(cause, WN_ERR_NETWORK,
                       "UCX's address takes %zu bytes: name fewer devices in UCX_NET_DEVICES",
                       size);
    }
    return WN_OK;
}

void wn_remote_share(const wn_remote_t *remote, uint64_t key)
{
    pthread_mutex_lock(&shared_lock);
    if (remote->net->key == 0) {
        remote->net->key = key;
        remote->net->next = shared;
        shared = remote->net;
    }
    pthread_mutex_unlock(&shared_lock);
}

void wn_remote_fail(const wn_remote_t *remote)
{
    if (remote->net != NULL) {
        pthread_mutex_lock(&remote->net->super.lock);
        wn_ep_cancel_all(remote->net);
        pthread_mutex_unlock(&remote->net->super.lock);
    }
}

/* Returns whether that was the last user. */
static bool net_drop_user(wn_net_t *net)
{
    pthread_mutex_lock(&shared_lock);

    bool is_last = --net->users == 0;
    if (is_last && net->key != 0) {
        wn_net_t **link = &shared;

        while (*link != net) {
            link = &(*link)->next;
        }
        *link = net->next;
    }
    pthread_mutex_unlock(&shared_lock);
    return is_last;
}

void wn_remote_close(wn_remote_t *remote)
{
    if (remote->channel != NULL) {
        remote->channel->ops->destroy(remote->channel);
    }
    if (remote->net != NULL && net_drop_user(remote->net)) {
        wn_net_close(remote->net);
    }
    *remote = (wn_remote_t){0};
}

unsigned wn_remote_count_transfers(const wn_remote_t *remote)
{
    pthread_mutex_lock(&remote->net->super.lock);
    unsigned transfers = remote->net->super.transfers;
    pthread_mutex_unlock(&remote->net->super.lock);
    return wn_div_up(transfers, remote->net->users);
}

size_t wn_remote_count_wireups(const wn_remote_t *remote)
{
    pthread_mutex_lock(&remote->net->super.lock);
    size_t wireups = wn_mux_channel(remote->channel)->wireup_count;
    pthread_mutex_unlock(&remote->net->super.lock);
    return wireups;
}

bool wn_remote_has_news(const wn_remote_t *remote)
{
    pthread_mutex_lock(&remote->net->super.lock);
    bool has_news = wn_mux_channel(remote->channel)->arrived.head != NULL ||
                    remote->net->super.failure != WN_OK;
    pthread_mutex_unlock(&remote->net->super.lock);
    return has_news;
}

bool wn_remote_arm(const wn_remote_t *remote)
{
    pthread_mutex_lock(&remote->net->super.lock);
    bool is_armed = wn_ucx.ucp_worker_arm(remote->net->worker) == UCS_OK;
    pthread_mutex_unlock(&remote->net->super.lock);
    return is_armed;
}

int wn_remote_descriptor(const wn_remote_t *remote)
{
    return remote->net->descriptor;
}
