#include "agg/control/rpc.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static void attempt_fail(wn_rpc_attempt_t *attempt)
{
    const wn_rpc_params_t *params = &attempt->rpc->params;

    attempt->phase = WN_RPC_DONE;
    wn_conn_cleanup(&attempt->conn);
    params->handler(params->context, attempt->index, NULL, -1, &attempt->cause);
}

static void attempt_succeed(wn_rpc_attempt_t *attempt, const wn_frame_t *reply)
{
    const wn_rpc_params_t *params = &attempt->rpc->params;

    attempt->phase = WN_RPC_DONE;
    params->handler(params->context, attempt->index, reply, attempt->conn.socket, NULL);
    attempt->conn.socket = -1;
    wn_conn_cleanup(&attempt->conn);
}

/* Starts to connect to the host's next address. @error is the errno of the previous one. */
static wn_status_t attempt_connect_next(wn_rpc_attempt_t *attempt, int error)
{
    while (attempt->addresses_tried < attempt->addresses.count) {
        const wn_sockaddr_t *address = &attempt->addresses.address[attempt->addresses_tried++];
        int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

        if (fd < 0) {
            error = errno;
            continue;
        }
        wn_conn_cleanup(&attempt->conn);
        wn_conn_init(&attempt->conn, fd, WN_PARTY_CLIENT, &attempt->rpc->token);
        if (connect(fd, &address->any, sizeof *address) == 0 || errno == EINPROGRESS) {
            attempt->phase = WN_RPC_WAIT_CONNECTION;
            return WN_OK;
        }
        error = errno;
    }
    return wn_fail(&attempt->cause, WN_ERR_NETWORK,
                   "cannot connect: %s: check that winnow-aggd is listening there",
                   strerror(error));
}

static wn_status_t attempt_read_addresses(wn_rpc_attempt_t *attempt)
{
    wn_sockaddrs_t *addresses = &attempt->addresses;

    if (recv(attempt->conn.socket, addresses, sizeof *addresses, MSG_DONTWAIT) !=
        sizeof *addresses) {
        return wn_fail(&attempt->cause, WN_ERR_NETWORK, "the search for the host broke off");
    }
    if (addresses->count == 0) {
        attempt->cause = addresses->cause;
        return WN_ERR_NETWORK;
    }
    return attempt_connect_next(attempt, 0);
}

static wn_status_t attempt_check_connection(wn_rpc_attempt_t *attempt)
{
    int error;
    socklen_t size = sizeof error;

    if (getsockopt(attempt->conn.socket, SOL_SOCKET, SO_ERROR, &error, &size) != 0) {
        error = errno;
    }
    if (error != 0) {
        return attempt_connect_next(attempt, error);
    }
    attempt->phase = WN_RPC_WAIT_CHALLENGE;
    return WN_OK;
}

static unsigned expected_kinds(const wn_rpc_attempt_t *attempt)
{
    bool is_join = attempt->rpc->params.request->kind == WN_FRAME_JOIN;

    switch (attempt->phase) {
    case WN_RPC_WAIT_CHALLENGE:
        return WN_FRAME_BIT(WN_FRAME_CHALLENGE) | WN_FRAME_BIT(WN_FRAME_REFUSAL);
    case WN_RPC_WAIT_WELCOME:
        return WN_FRAME_BIT(WN_FRAME_WELCOME) | WN_FRAME_BIT(WN_FRAME_REFUSAL);
    default:
        return WN_FRAME_BIT(is_join ? WN_FRAME_GRANT : WN_FRAME_STATS) |
               WN_FRAME_BIT(WN_FRAME_DENIAL);
    }
}

static wn_status_t attempt_read_frame(wn_rpc_attempt_t *attempt)
{
    wn_frame_t frame;
    wn_status_t status =
        wn_conn_receive(&attempt->conn, expected_kinds(attempt), &frame, &attempt->cause);

    if (status != WN_OK) {
        return status;
    }
    switch (frame.kind) {
    case WN_FRAME_CHALLENGE:
        attempt->phase = WN_RPC_WAIT_WELCOME;
        frame.kind = WN_FRAME_RESPONSE;
        return wn_conn_send(&attempt->conn, &frame, &attempt->cause);
    case WN_FRAME_WELCOME:
        attempt->phase = WN_RPC_WAIT_REPLY;
        return wn_conn_send(&attempt->conn, attempt->rpc->params.request, &attempt->cause);
    case WN_FRAME_REFUSAL:
    case WN_FRAME_DENIAL:
        return wn_fail(&attempt->cause, WN_ERR_AGGREGATOR, "refused: %s", frame.cause.text);
    default:
        attempt_succeed(attempt, &frame);
        return WN_OK;
    }
}

static void attempt_advance(wn_rpc_attempt_t *attempt)
{
    wn_status_t status;

    if (attempt->phase == WN_RPC_WAIT_ADDRESS) {
        status = attempt_read_addresses(attempt);
    } else if (attempt->phase == WN_RPC_WAIT_CONNECTION) {
        status = attempt_check_connection(attempt);
    } else {
        status = attempt_read_frame(attempt);
    }
    if (status != WN_OK && status != WN_IN_PROGRESS) {
        attempt_fail(attempt);
    }
}

static void attempt_start(wn_rpc_attempt_t *attempt, const wn_endpoint_t *endpoint)
{
    attempt->phase = WN_RPC_WAIT_ADDRESS;
    attempt->conn.socket = wn_resolve_start(endpoint);
    if (attempt->conn.socket < 0) {
        wn_cause_set(&attempt->cause, "cannot make a socket: %s", strerror(errno));
        attempt_fail(attempt);
    }
}

static void attempt_time_out(wn_rpc_attempt_t *attempt)
{
    static const char *const awaited[] = {
        [WN_RPC_WAIT_ADDRESS] = "address for the host",
        [WN_RPC_WAIT_CONNECTION] = "connection",
        [WN_RPC_WAIT_CHALLENGE] = "challenge",
        [WN_RPC_WAIT_WELCOME] = "welcome",
        [WN_RPC_WAIT_REPLY] = "answer",
    };

    wn_cause_set(&attempt->cause,
                 "no %s within %u s: check the address and the daemon, or raise "
                 "WINNOW_AGGREGATOR_TIMEOUT",
                 awaited[attempt->phase], attempt->rpc->params.timeout);
    attempt_fail(attempt);
}

void wn_rpc_start(wn_rpc_t *rpc, const wn_rpc_params_t *params)
{
    wn_cause_t cause;

    *rpc = (wn_rpc_t){.params = *params, .deadline = wn_now() + params->timeout * WN_SECOND};
    if (wn_auth_load(&cause) != WN_OK ||
        wn_token_read(params->token_file, &rpc->token, &cause) != WN_OK) {
        for (size_t i = 0; i < params->daemons->count; i++) {
            params->handler(params->context, i, NULL, -1, &cause);
        }
        return;
    }
    rpc->count = params->daemons->count;
    for (size_t i = 0; i < rpc->count; i++) {
        rpc->attempts[i] = (wn_rpc_attempt_t){.rpc = rpc, .index = i};
        if (params->skipped >> i & 1) {
            rpc->attempts[i].conn.socket = -1;
            params->handler(params->context, i, NULL, -1,
                            &(wn_cause_t){"it was silent a moment ago"});
        } else {
            attempt_start(&rpc->attempts[i], &params->daemons->endpoint[i]);
        }
    }
}

/* An attempt that is done has a socket of -1, which poll() ignores. */
static void rpc_poll(const wn_rpc_t *rpc, struct pollfd *polled, int milliseconds)
{
    for (size_t i = 0; i < rpc->count; i++) {
        const wn_rpc_attempt_t *attempt = &rpc->attempts[i];

        polled[i] = (struct pollfd){attempt->conn.socket, wn_conn_events(&attempt->conn), 0};
        if (attempt->phase == WN_RPC_WAIT_CONNECTION) {
            polled[i].events = POLLOUT;
        }
    }
    poll(polled, rpc->count, milliseconds);
}

wn_status_t wn_rpc_test(wn_rpc_t *rpc)
{
    struct pollfd polled[WN_ENDPOINTS_MAX] = {0};
    bool is_late = wn_now() >= rpc->deadline;
    wn_status_t status = WN_OK;

    rpc_poll(rpc, polled, 0);
    for (size_t i = 0; i < rpc->count; i++) {
        wn_rpc_attempt_t *attempt = &rpc->attempts[i];

        if (polled[i].revents != 0) {
            attempt_advance(attempt);
        }
        if (attempt->phase == WN_RPC_DONE) {
            continue;
        }
        if (is_late) {
            attempt_time_out(attempt);
        } else {
            status = WN_IN_PROGRESS;
        }
    }
    return status;
}

void wn_rpc_wait(const wn_rpc_t *rpc)
{
    struct pollfd polled[WN_ENDPOINTS_MAX];
    uint64_t now = wn_now();
    uint64_t left = rpc->deadline > now ? rpc->deadline - now : 0;

    rpc_poll(rpc, polled, (int)wn_div_up(WN_MIN(left, WN_SECOND), WN_MILLISECOND));
}

void wn_rpc_cleanup(wn_rpc_t *rpc)
{
    for (size_t i = 0; i < rpc->count; i++) {
        wn_conn_cleanup(&rpc->attempts[i].conn);
    }
    wn_token_forget(&rpc->token);
}
