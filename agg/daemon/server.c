#include "agg/daemon/server.h"

#include "agg/daemon/bell.h"

#include <errno.h>
#include <string.h>

/* Few enough that a flood cannot push a client out before its response has been looked for. */
enum { ACCEPTS_AT_ONCE = 8 };

enum { POLLED_BELL, POLLED_LISTENER, POLLED_VISITS };

#define ACCEPT_PAUSE (100 * WN_MILLISECOND)

typedef struct {
    wn_desk_t desk;
    wn_listener_t *listener;
    uint64_t paused_until;
    wn_visit_t visits[WN_CONNECTIONS_MAX + 1]; /* one to spare, for whoever is refused */
} server_t;

/* Those from @host, or all if that is NULL. */
static unsigned count_strangers(server_t *server, const wn_sockaddr_t *host)
{
    unsigned count = 0;

    for (size_t i = 0; i < WN_COUNT_OF(server->visits); i++) {
        wn_visit_t *visit = &server->visits[i];

        count += visit->phase == WN_VISIT_STRANGER &&
                 (host == NULL || wn_sockaddr_is_same_host(host, &visit->address));
    }
    return count;
}

/* The oldest stranger from the host that has most. So a flood displaces only itself. */
static wn_visit_t *find_displaced(server_t *server, wn_visit_t *newcomer)
{
    wn_visit_t *oldest = newcomer;
    unsigned most = 0;

    for (size_t i = 0; i < WN_COUNT_OF(server->visits); i++) {
        wn_visit_t *visit = &server->visits[i];

        if (visit->phase != WN_VISIT_STRANGER) {
            continue;
        }

        unsigned count = count_strangers(server, &visit->address);
        if (count > most || (count == most && visit->deadline < oldest->deadline)) {
            most = count;
            oldest = visit;
        }
    }
    return oldest;
}

static void receive_visitor(server_t *server, int socket, const wn_sockaddr_t *address)
{
    wn_visit_t *visit = server->visits;
    wn_cause_t cause;

    while (visit->phase != WN_VISIT_OVER) {
        visit++;
    }
    wn_visit_begin(visit, &server->desk, socket, address);
    if (server->desk.connections > WN_CONNECTIONS_MAX ||
        count_strangers(server, NULL) > WN_STRANGERS_MAX) {
        wn_cause_set(&cause, "too many connections: the limits are %d, and %d before the token",
                     WN_CONNECTIONS_MAX, WN_STRANGERS_MAX);
        wn_visit_refuse(find_displaced(server, visit), WN_REFUSED_CONNECTIONS, &cause);
    }
    if (visit->phase != WN_VISIT_OVER) {
        wn_visit_challenge(visit);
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
            receive_visitor(server, socket, &address);
            server->paused_until = 0;
            continue;
        }
        /* The connection stays in the queue, so the listener would keep us spinning. */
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
    struct pollfd polled[POLLED_VISITS + WN_COUNT_OF(server->visits)];
    wn_visit_t *served[WN_COUNT_OF(polled)];
    bool is_paused = wn_now() < server->paused_until;
    uint64_t deadline = is_paused ? server->paused_until : WN_NEVER;
    size_t count = POLLED_VISITS;

    polled[POLLED_BELL] = (struct pollfd){server->desk.roster->server_bell, POLLIN, 0};
    polled[POLLED_LISTENER] = (struct pollfd){is_paused ? -1 : server->listener->socket, POLLIN, 0};
    for (size_t i = 0; i < WN_COUNT_OF(server->visits); i++) {
        wn_visit_t *visit = &server->visits[i];

        if (visit->phase != WN_VISIT_OVER) {
            served[count] = visit;
            polled[count++] = (struct pollfd){visit->conn.socket, wn_conn_events(&visit->conn), 0};
            deadline = WN_MIN(deadline, visit->deadline);
        }
    }
    wn_bell_wait(polled, count, deadline);
    for (size_t i = POLLED_VISITS; i < count; i++) {
        if (polled[i].revents != 0) {
            wn_visit_serve(served[i]);
        }
        wn_visit_review(served[i], wn_now());
    }
    if (polled[POLLED_LISTENER].revents != 0) {
        accept_some(server);
    }
}

void wn_server_run(wn_roster_t *roster, wn_listener_t *listener, const wn_token_t *token,
                   const volatile sig_atomic_t *must_stop)
{
    server_t server = {.desk = {.roster = roster, .token = token}, .listener = listener};

    while (!*must_stop) {
        serve_once(&server);
    }
    wn_listener_close(listener);
    wn_info("stopping, once the calls in progress have finished");
    for (size_t i = 0; i < WN_COUNT_OF(server.visits); i++) {
        if (server.visits[i].tenant == NULL) {
            wn_visit_end(&server.visits[i]);
        }
    }
    wn_roster_drain(roster);
    while (server.desk.connections > 0) {
        serve_once(&server);
    }
}
