#include "agg/daemon/server.h"

#include "agg/daemon/wakeup.h"
#include "base/assert.h"

#include <errno.h>
#include <string.h>

/* Connections accepted between two polls. It is small, so that a flood of new connections cannot
 * displace a client before the server has looked for its response. */
enum { ACCEPTS_AT_ONCE = 8 };

enum { POLLED_WAKEUP, POLLED_LISTENER, POLLED_CONTROLS };

#define ACCEPT_PAUSE (100 * WN_MILLISECOND)

typedef struct {
    wn_control_shared_t shared;
    wn_listener_t *listener;
    uint64_t paused_until;
    /* There is one more slot than the limit, to hold a client that is about to be refused. */
    wn_control_conn_t controls[WN_CONNECTIONS_MAX + 1];
} server_t;

/* Counts the unauthenticated connections from @host, or from all hosts if it is NULL. */
static unsigned count_unauthenticated(server_t *server, const wn_sockaddr_t *host)
{
    unsigned count = 0;

    for (size_t i = 0; i < WN_COUNT_OF(server->controls); i++) {
        wn_control_conn_t *control = &server->controls[i];

        count += control->phase == WN_CONTROL_WAIT_AUTH &&
                 (host == NULL || wn_sockaddr_is_same_host(host, &control->address));
    }
    return count;
}

/* Chooses the connection to drop: the oldest unauthenticated one from the host that has the most. A
 * host that floods the daemon thus displaces only its own connections. */
static wn_control_conn_t *choose_victim(server_t *server, wn_control_conn_t *newest)
{
    wn_control_conn_t *oldest = newest;
    unsigned most = 0;

    for (size_t i = 0; i < WN_COUNT_OF(server->controls); i++) {
        wn_control_conn_t *control = &server->controls[i];

        if (control->phase != WN_CONTROL_WAIT_AUTH) {
            continue;
        }

        unsigned count = count_unauthenticated(server, &control->address);
        if (count > most || (count == most && control->deadline < oldest->deadline)) {
            most = count;
            oldest = control;
        }
    }
    return oldest;
}

static void add_connection(server_t *server, int socket, const wn_sockaddr_t *address)
{
    wn_control_conn_t *control = server->controls;
    wn_cause_t cause;

    wn_assert(server->shared.connections <= WN_CONNECTIONS_MAX, "%u connections leave no free slot",
              server->shared.connections);
    while (control->phase != WN_CONTROL_CLOSED) {
        control++;
    }
    wn_control_conn_open(control, &server->shared, socket, address);
    if (server->shared.connections > WN_CONNECTIONS_MAX ||
        count_unauthenticated(server, NULL) > WN_UNAUTHENTICATED_MAX) {
        wn_cause_set(&cause, "too many connections: the limits are %d, and %d before the token",
                     WN_CONNECTIONS_MAX, WN_UNAUTHENTICATED_MAX);
        wn_control_conn_refuse(choose_victim(server, control), WN_REFUSED_CONNECTIONS, &cause);
    }
    if (control->phase != WN_CONTROL_CLOSED) {
        wn_control_conn_challenge(control);
    }
}

static void accept_some(server_t *server)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        wn_sockaddr_t address = {0};
        socklen_t size = sizeof address;
        int socket =
            accept4(server->listener->socket, &address.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (socket >= 0) {
            add_connection(server, socket, &address);
            server->paused_until = 0;
            continue;
        }
        /* The connection stays in the listen queue, so polling the listener would spin. Pause
         * instead. */
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            wn_log(server->paused_until == 0 ? WN_LOG_WARN : WN_LOG_DEBUG,
                   "cannot accept a connection: %s: check ulimit -n", strerror(errno));
            server->paused_until = wn_now() + ACCEPT_PAUSE;
        }
        return;
    }
}

static void serve_once(server_t *server)
{
    struct pollfd polled[POLLED_CONTROLS + WN_COUNT_OF(server->controls)];
    wn_control_conn_t *served[WN_COUNT_OF(polled)];
    bool is_paused = wn_now() < server->paused_until;
    uint64_t deadline = is_paused ? server->paused_until : WN_NEVER;
    size_t count = POLLED_CONTROLS;

    polled[POLLED_WAKEUP] = (struct pollfd){server->shared.table->server_wakeup, POLLIN, 0};
    polled[POLLED_LISTENER] = (struct pollfd){is_paused ? -1 : server->listener->socket, POLLIN, 0};
    for (size_t i = 0; i < WN_COUNT_OF(server->controls); i++) {
        wn_control_conn_t *control = &server->controls[i];

        if (control->phase != WN_CONTROL_CLOSED) {
            served[count] = control;
            polled[count++] =
                (struct pollfd){control->conn.socket, wn_conn_events(&control->conn), 0};
            deadline = WN_MIN(deadline, control->deadline);
        }
    }
    wn_wakeup_poll(polled, count, deadline);
    for (size_t i = POLLED_CONTROLS; i < count; i++) {
        if (polled[i].revents != 0) {
            wn_control_conn_progress(served[i]);
        }
        wn_control_conn_update(served[i], wn_now());
    }
    if (polled[POLLED_LISTENER].revents != 0) {
        accept_some(server);
    }
}

void wn_server_run(wn_job_table_t *table, wn_listener_t *listener, const wn_token_t *token,
                   const volatile sig_atomic_t *must_stop)
{
    server_t server = {.shared = {.table = table, .token = token}, .listener = listener};

    while (!*must_stop) {
        serve_once(&server);
    }
    wn_listener_close(listener);
    wn_info("stopping, once the calls in progress have finished");
    for (size_t i = 0; i < WN_COUNT_OF(server.controls); i++) {
        if (server.controls[i].job == NULL) {
            wn_control_conn_close(&server.controls[i]);
        }
    }
    wn_job_table_drain(table);
    while (server.shared.connections > 0) {
        serve_once(&server);
    }
}
