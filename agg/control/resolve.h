/* Resolves a host name to socket addresses. */
#ifndef WN_CONTROL_RESOLVE_H
#define WN_CONTROL_RESOLVE_H

#include "base/log.h"
#include "base/value.h"

#include <netinet/in.h>

enum { WN_SOCKADDRS_MAX = 4 };

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} wn_sockaddr_t;

typedef struct {
    unsigned count;
    wn_sockaddr_t address[WN_SOCKADDRS_MAX];
    wn_cause_t cause; /* why the count is 0 */
} wn_sockaddrs_t;

/* Blocks until the name service answers, with no timeout. */
void wn_resolve(const wn_endpoint_t *endpoint, wn_sockaddrs_t *found);

/* Starts a lookup without blocking. Returns a descriptor from which one wn_sockaddrs_t can be read
 * once the lookup is done, or -1 with errno set. The caller must close it, and may do so at any
 * time. */
int wn_resolve_start(const wn_endpoint_t *endpoint);

#endif
