#include "agg/control/dial.h"

#include "agg/control/conn.h"
#include "agg/control/resolve.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* What an attempt is waiting for. */
typedef enum { FOR_ADDRESS, FOR_CONNECTION, FOR_CHALLENGE, FOR_WELCOME, FOR_ANSWER, OVER } phase_t;

typedef struct {
    const wn_errand_t *errand;
    const wn_token_t *token;
    size_t index;
    phase_t phase;
    wn_conn_t conn; /* at first, its socket is the resolver's */
    wn_sockaddrs_t addresses;
    unsigned tried;
    wn_cause_t cause;
} attempt_t;

static void attempt_fail(attempt_t *attempt)
{
    const wn_errand_t *errand = attempt->errand;

    attempt->phase = OVER;
    wn_conn_cleanup(&attempt->conn);
    errand->handler(errand->context, attempt->index, NULL, -1, &attempt->cause);
}

static void attempt_succeed(attempt_t *attempt, const wn_frame_t *answer)
{
    const wn_errand_t *errand = attempt->errand;

    attempt->phase = OVER;
    errand->handler(errand->context, attempt->index, answer, attempt->conn.socket, NULL);
    attempt->conn.socket = -1;
    wn_conn_cleanup(&attempt->conn);
}

/* @error is why the last address would not do. */
static wn_status_t connect_next(attempt_t *attempt, int error)
{
    while (attempt->tried < attempt->addresses.count) {
        const wn_sockaddr_t *address = &attempt->addresses.address[attempt->tried++];
        int fresh = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

        if (fresh < 0) {
            error = errno;
            continue;
        }
        wn_conn_cleanup(&attempt->conn);
        wn_conn_init(&attempt->conn, fresh, WN_PARTY_CLIENT, attempt->token);
        if (connect(fresh, &address->any, sizeof *address) == 0 || errno == EINPROGRESS) {
            attempt->phase = FOR_CONNECTION;
            return WN_OK;
        }
        error = errno;
    }
    return wn_fail(&attempt->cause, WN_ERR_NETWORK,
                   "cannot connect: %s: check that winnow-aggd is listening there",
                   strerror(error));
}

static wn_status_t take_addresses(attempt_t *attempt)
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
    return connect_next(attempt, 0);
}

static wn_status_t take_connection(attempt_t *attempt)
{
    int error;
    socklen_t size = sizeof error;

    if (getsockopt(attempt->conn.socket, SOL_SOCKET, SO_ERROR, &error, &size) != 0) {
        error = errno;
    }
    if (error != 0) {
        return connect_next(attempt, error);
    }
    attempt->phase = FOR_CHALLENGE;
    return WN_OK;
}

static unsigned expected_kinds(const attempt_t *attempt)
{
    bool is_join = attempt->errand->question->kind == WN_FRAME_JOIN;

    switch (attempt->phase) {
    case FOR_CHALLENGE:
        return WN_FRAME_BIT(WN_FRAME_CHALLENGE) | WN_FRAME_BIT(WN_FRAME_REFUSAL);
    case FOR_WELCOME:
        return WN_FRAME_BIT(WN_FRAME_WELCOME) | WN_FRAME_BIT(WN_FRAME_REFUSAL);
    default:
        return WN_FRAME_BIT(is_join ? WN_FRAME_GRANT : WN_FRAME_CENSUS) |
               WN_FRAME_BIT(WN_FRAME_DENIAL);
    }
}

static wn_status_t take_frame(attempt_t *attempt)
{
    wn_frame_t frame;
    wn_status_t status =
        wn_conn_receive(&attempt->conn, expected_kinds(attempt), &frame, &attempt->cause);

    if (status != WN_OK) {
        return status;
    }
    switch (frame.kind) {
    case WN_FRAME_CHALLENGE:
        attempt->phase = FOR_WELCOME;
        frame.kind = WN_FRAME_RESPONSE;
        return wn_conn_send(&attempt->conn, &frame, &attempt->cause);
    case WN_FRAME_WELCOME:
        attempt->phase = FOR_ANSWER;
        return wn_conn_send(&attempt->conn, attempt->errand->question, &attempt->cause);
    case WN_FRAME_REFUSAL:
    case WN_FRAME_DENIAL:
        return wn_fail(&attempt->cause, WN_ERR_AGGREGATOR, "refused: %s", frame.cause.text);
    default:
        attempt_succeed(attempt, &frame);
        return WN_OK;
    }
}

static void attempt_advance(attempt_t *attempt)
{
    wn_status_t status = attempt->phase == FOR_ADDRESS      ? take_addresses(attempt)
                         : attempt->phase == FOR_CONNECTION ? take_connection(attempt)
                                                            : take_frame(attempt);

    if (status != WN_OK && status != WN_IN_PROGRESS) {
        attempt_fail(attempt);
    }
}

static void attempt_start(attempt_t *attempt, const wn_endpoint_t *endpoint)
{
    attempt->conn.socket = wn_resolve_start(endpoint);
    if (attempt->conn.socket < 0) {
        wn_cause_set(&attempt->cause, "cannot make a socket: %s", strerror(errno));
        attempt_fail(attempt);
    }
}

static void attempt_time_out(attempt_t *attempt)
{
    static const char *const awaited[] = {"address for the host", "connection", "challenge",
                                          "welcome", "answer"};

    wn_cause_set(&attempt->cause,
                 "no %s within %u s: check the address and the daemon, or raise "
                 "WINNOW_AGGREGATOR_TIMEOUT",
                 awaited[attempt->phase], attempt->errand->timeout);
    attempt_fail(attempt);
}

/* Waits once, and advances those that can be. False if there is nothing left to wait for. */
static bool attempts_poll(attempt_t *attempts, size_t count, uint64_t deadline)
{
    struct pollfd polled[WN_ENDPOINTS_MAX];
    uint64_t now = wn_now();
    bool is_any_open = false;

    for (size_t i = 0; i < count; i++) {
        polled[i] = (struct pollfd){attempts[i].conn.socket, wn_conn_events(&attempts[i].conn), 0};
        if (attempts[i].phase == FOR_CONNECTION) {
            polled[i].events = POLLOUT;
        }
        is_any_open |= attempts[i].phase != OVER;
    }
    if (!is_any_open || now >= deadline) {
        return false;
    }
    poll(polled, count, (int)wn_div_up(WN_MIN(deadline - now, WN_SECOND), WN_MILLISECOND));
    for (size_t i = 0; i < count; i++) {
        if (polled[i].revents != 0) {
            attempt_advance(&attempts[i]);
        }
    }
    return true;
}

void wn_dial(const wn_endpoints_t *daemons, const wn_errand_t *errand)
{
    uint64_t deadline = wn_now() + errand->timeout * WN_SECOND;
    attempt_t attempts[WN_ENDPOINTS_MAX];
    size_t count = daemons->count;
    wn_token_t token;
    wn_cause_t cause;

    if (wn_auth_load(&cause) != WN_OK ||
        wn_token_read(errand->token_file, &token, &cause) != WN_OK) {
        for (size_t i = 0; i < count; i++) {
            errand->handler(errand->context, i, NULL, -1, &cause);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        attempts[i] = (attempt_t){.errand = errand, .token = &token, .index = i};
        attempt_start(&attempts[i], &daemons->endpoint[i]);
    }
    while (attempts_poll(attempts, count, deadline)) {
    }
    for (size_t i = 0; i < count; i++) {
        if (attempts[i].phase != OVER) {
            attempt_time_out(&attempts[i]);
        }
    }
    wn_token_forget(&token);
}
