#include "agg/client/daemon_connector.h"

#include "net/mux/address.h"

#include <stdlib.h>

static_assert((int)WN_ENDPOINTS_MAX <= (int)WN_AGGREGATORS_MAX, "a grant for each daemon");

static bool daemon_find(wn_connector_t *connector, uint64_t group)
{
    wn_daemon_connector_t *self = (wn_daemon_connector_t *)connector;

    self->group = group;
    return wn_remote_find(&self->remote, group);
}

static wn_status_t daemon_open(wn_connector_t *connector, bool shares, wn_channel_t **channel_p,
                               wn_cause_t *cause)
{
    wn_daemon_connector_t *self = (wn_daemon_connector_t *)connector;

    if (!shares) {
        wn_remote_close(&self->remote);
    }

    wn_status_t status = wn_remote_open(
        &self->remote, (wn_net_options_t){.settings = self->settings}, WN_LANE_ADDRESS_MAX, cause);
    self->deadline = 0;
    *channel_p = self->remote.channel;
    return status;
}

static void daemon_list_grants(wn_daemon_connector_t *self, uint32_t skipped, wn_grants_t *grants)
{
    const wn_endpoints_t *named = &self->settings->aggregators;

    for (size_t i = 0; i < named->count; i++) {
        const wn_session_t *session = &self->sessions[i];
        __typeof__(grants->lane[0]) *lane = &grants->lane[grants->count];
        uint32_t bit = UINT32_C(1) << i;

        if (session->socket < 0) {
            wn_log((self->warned | skipped) & bit ? WN_LOG_INFO : WN_LOG_WARN,
                   "going on without the aggregator at %s: %s",
                   wn_endpoint_text(&named->endpoint[i]).text, session->cause.text);
            self->warned |= bit;
            continue;
        }
        lane->index = i;
        lane->address_size = WN_MIN(session->reply_size, sizeof lane->address);
        memcpy(lane->address, session->reply, lane->address_size);
        grants->count++;
        self->warned &= ~bit;
    }
}

static wn_status_t daemon_request(wn_connector_t *connector, const void *request, size_t size,
                                  uint32_t skipped, wn_grants_t *grants, wn_cause_t *cause)
{
    wn_daemon_connector_t *self = (wn_daemon_connector_t *)connector;

    if (self->sessions == NULL &&
        ((self->sessions = calloc(connector->named, sizeof *self->sessions)) == NULL ||
         wn_sessions_start(self->sessions, self->settings, request, size, skipped,
                           &self->pending) != WN_OK)) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    wn_status_t status = wn_sessions_test(self->pending);
    if (status == WN_OK) {
        wn_sessions_finish(self->pending);
        self->pending = NULL;
        daemon_list_grants(self, skipped, grants);
    }
    return status;
}

/* UCX queues its reply to a new peer while that connection is being made, or is gone. Before 1.14,
 * an assertion fails if the endpoint then fails or is closed. So only the daemons connect, and we
 * answer over their connections. For the same reason a new net is not polled before this point,
 * while a daemon may still drop the lane. */
static wn_status_t daemon_await_wireups(wn_daemon_connector_t *self, size_t count)
{
    wn_status_t status = self->remote.channel->ops->progress(self->remote.channel);
    uint64_t now = wn_now();

    if (self->deadline == 0) {
        self->deadline = now + self->settings->aggregator_timeout * WN_SECOND;
    }
    return status == WN_OK && wn_remote_count_wireups(&self->remote) < count && now < self->deadline
               ? WN_IN_PROGRESS
               : status;
}

/* A daemon ends a connection with its last lane, and that fails the whole net. So a net is shared
 * only if every daemon is on it, and will put the later teams' lanes on the same connection. */
static bool daemon_can_share(const wn_connector_t *connector, const wn_grants_t *grants)
{
    bool can_share = grants->count == connector->named;
    wn_address_t address;

    for (size_t i = 0; i < grants->count && can_share; i++) {
        can_share =
            wn_address_read(&address, grants->lane[i].address, grants->lane[i].address_size) &&
            address.mux.kind == WN_ADDRESS_OF_SHARED_NET;
    }
    return can_share;
}

static wn_status_t daemon_connect(wn_connector_t *connector, const wn_grants_t *grants,
                                  int first_rank, wn_cause_t *cause)
{
    wn_daemon_connector_t *self = (wn_daemon_connector_t *)connector;
    wn_channel_t *channel = self->remote.channel;
    wn_status_t status = daemon_await_wireups(self, grants->count);

    if (status != WN_OK) {
        return wn_explain(cause, status, "connecting");
    }
    for (size_t i = 0; i < grants->count && status == WN_OK; i++) {
        wn_contact_t contact = {first_rank + (int)i, grants->lane[i].address,
                                grants->lane[i].address_size, false};

        status = channel->ops->connect(channel, &contact, cause);
    }

    int silent = status == WN_OK ? channel->ops->query(channel).unconnected_rank : -1;
    if (status == WN_OK && silent < 0 && daemon_can_share(connector, grants)) {
        wn_remote_share(&self->remote, self->group);
    }
    if (silent < 0) {
        return status;
    }
    return wn_fail(cause, WN_ERR_NETWORK,
                   "aggregator %u of WINNOW_AGGREGATORS cannot reach us over UCX: check "
                   "UCX_NET_DEVICES and UCX_TLS on both sides, and any firewall",
                   grants->lane[silent - first_rank].index + 1);
}

static void daemon_close(wn_connector_t *connector, bool is_lost)
{
    wn_daemon_connector_t *self = (wn_daemon_connector_t *)connector;

    wn_sessions_finish(self->pending);
    for (size_t i = 0; self->sessions != NULL && i < connector->named; i++) {
        wn_session_close(&self->sessions[i]);
    }
    free(self->sessions);
    if (is_lost) {
        wn_remote_fail(&self->remote);
    }
    wn_remote_close(&self->remote);
    self->pending = NULL;
    self->sessions = NULL;
}

void wn_daemon_connector_init(wn_daemon_connector_t *connector, const wn_settings_t *settings)
{
    static const wn_connector_ops_t ops = {.find = daemon_find,
                                           .open = daemon_open,
                                           .request = daemon_request,
                                           .connect = daemon_connect,
                                           .close = daemon_close};

    *connector =
        (wn_daemon_connector_t){.super = {&ops, settings->aggregators.count}, .settings = settings};
}
