#include "agg/control/resolve.h"

#include "base/thread.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    wn_endpoint_t endpoint;
    int socket;
} lookup_t;

static void resolve(const wn_endpoint_t *endpoint, int flags, wn_sockaddrs_t *found)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | flags};
    struct addrinfo *list;
    char port[sizeof "4294967295"];

    memset(found, 0, sizeof *found);
    snprintf(port, sizeof port, "%u", endpoint->port);

    int error = getaddrinfo(endpoint->host, port, &hints, &list);
    if (error != 0) {
        wn_cause_set(&found->cause, "cannot find the host %.100s: %s", endpoint->host,
                     gai_strerror(error));
        return;
    }
    for (struct addrinfo *at = list; at != NULL && found->count < WN_SOCKADDRS_MAX;
         at = at->ai_next) {
        memcpy(&found->address[found->count++], at->ai_addr,
               WN_MIN(at->ai_addrlen, sizeof(wn_sockaddr_t)));
    }
    freeaddrinfo(list);
}

void wn_resolve(const wn_endpoint_t *endpoint, wn_sockaddrs_t *found)
{
    resolve(endpoint, 0, found);
}

/* The caller may already have closed its end, so a failure to send is ignored. */
static void deliver(int socket, const wn_sockaddrs_t *found)
{
    send(socket, found, sizeof *found, MSG_NOSIGNAL);
    close(socket);
}

static void *lookup_main(void *argument)
{
    lookup_t *lookup = argument;
    wn_sockaddrs_t found;

    wn_resolve(&lookup->endpoint, &found);
    deliver(lookup->socket, &found);
    free(lookup);
    return NULL;
}

/* getaddrinfo() has no timeout, so it runs in a detached thread that the caller can abandon. */
static int lookup_start(const wn_endpoint_t *endpoint, int socket)
{
    lookup_t *lookup = malloc(sizeof *lookup);
    pthread_t thread;

    if (lookup == NULL) {
        return ENOMEM;
    }
    *lookup = (lookup_t){.endpoint = *endpoint, .socket = socket};

    int error = wn_thread_start(&thread, lookup_main, lookup);
    if (error != 0) {
        free(lookup);
        return error;
    }
    pthread_detach(thread);
    return 0;
}

int wn_resolve_start(const wn_endpoint_t *endpoint)
{
    wn_sockaddrs_t found;
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) {
        return -1;
    }
    resolve(endpoint, AI_NUMERICHOST, &found);
    if (found.count > 0 || lookup_start(endpoint, pair[1]) != 0) {
        deliver(pair[1], &found);
    }
    return pair[0];
}
