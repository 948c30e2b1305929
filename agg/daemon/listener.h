/* The socket on which the daemon accepts control connections. */
#ifndef WN_DAEMON_LISTENER_H
#define WN_DAEMON_LISTENER_H

#include "agg/control/resolve.h"
#include "agg/control/stats.h"

#include <net/if.h>

typedef struct {
    int socket;
    char name[WN_NAME_SIZE];  /* ADDR:PORT, with the port that was actually bound */
    char device[IF_NAMESIZE]; /* the interface that owns the address; empty for a wildcard */
} wn_listener_t;

wn_status_t wn_listener_open(wn_listener_t *listener, const wn_endpoint_t *endpoint,
                             wn_cause_t *cause);

/* Closing a closed listener does nothing. */
void wn_listener_close(wn_listener_t *listener);

/* Writes ADDR:PORT to @name, which has room for WN_NAME_SIZE bytes. */
void wn_sockaddr_format(const wn_sockaddr_t *address, char *name);

bool wn_sockaddr_is_same_host(const wn_sockaddr_t *a, const wn_sockaddr_t *b);

#endif
