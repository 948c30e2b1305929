/* From a host's name to its socket addresses. */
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
    wn_cause_t cause; /* if there are none */
} wn_sockaddrs_t;

/* Waits for the name service, for as long as that takes. */
void wn_resolve(const wn_endpoint_t *endpoint, wn_sockaddrs_t *found);

/* Does not wait. Gives a descriptor, which is the caller's to close at any time, and from which
 * one wn_sockaddrs_t can be read when it is ready; or -1, with errno set. */
int wn_resolve_start(const wn_endpoint_t *endpoint);

#endif
