#include "agg/daemon/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void wn_sockaddr_format(const wn_sockaddr_t *address, char *name)
{
    char host[INET6_ADDRSTRLEN] = "";

    if (address->any.sa_family == AF_INET) {
        inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
        snprintf(name, WN_NAME_SIZE, "%s:%u", host, ntohs(address->v4.sin_port));
    } else {
        inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host);
        snprintf(name, WN_NAME_SIZE, "[%s]:%u", host, ntohs(address->v6.sin6_port));
    }
}

bool wn_sockaddr_is_same_host(const wn_sockaddr_t *a, const wn_sockaddr_t *b)
{
    if (a->any.sa_family != b->any.sa_family) {
        return false;
    }
    return a->any.sa_family == AF_INET ? a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr
                                       : IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

static bool interface_has_address(const struct ifaddrs *interface, const wn_sockaddr_t *address)
{
    /* The loopback interface owns all of 127.0.0.0/8, though it lists only one address. */
    if (address->any.sa_family == AF_INET &&
        ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET) {
        return (interface->ifa_flags & IFF_LOOPBACK) != 0;
    }
    return interface->ifa_addr != NULL &&
           wn_sockaddr_is_same_host(address, (const wn_sockaddr_t *)interface->ifa_addr);
}

static wn_status_t find_device(wn_listener_t *listener, const wn_sockaddr_t *address,
                               wn_cause_t *cause)
{
    struct ifaddrs *interfaces;

    if (getifaddrs(&interfaces) != 0) {
        return wn_fail(cause, WN_ERR_NETWORK, "cannot list the interfaces: %s", strerror(errno));
    }
    for (const struct ifaddrs *at = interfaces; at != NULL; at = at->ifa_next) {
        if (interface_has_address(at, address)) {
            /* Strip the suffix of an alias such as eth0:1, which is not the name of a device. */
            snprintf(listener->device, sizeof listener->device, "%.*s",
                     (int)strcspn(at->ifa_name, ":"), at->ifa_name);
            break;
        }
    }
    freeifaddrs(interfaces);
    return WN_OK;
}

static const char *listen_advice(int error)
{
    switch (error) {
    case EADDRINUSE:
        return ": stop what is there, or choose another port";
    case EADDRNOTAVAIL:
        return ": give an address of this host";
    case EACCES:
        return ": choose a port above 1023";
    default:
        return "";
    }
}

static wn_status_t listen_at(wn_listener_t *listener, wn_sockaddr_t *address, wn_cause_t *cause)
{
    socklen_t size = sizeof *address;
    int on = 1;

    wn_sockaddr_format(address, listener->name);
    listener->socket =
        socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener->socket < 0 ||
        setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(listener->socket, &address->any, size) != 0 ||
        listen(listener->socket, SOMAXCONN) != 0 ||
        getsockname(listener->socket, &address->any, &size) != 0) {
        int error = errno;

        return wn_fail(cause, WN_ERR_NETWORK, "cannot listen on %s: %s%s", listener->name,
                       strerror(error), listen_advice(error));
    }
    wn_sockaddr_format(address, listener->name);
    return find_device(listener, address, cause);
}

wn_status_t wn_listener_open(wn_listener_t *listener, const wn_endpoint_t *endpoint,
                             wn_cause_t *cause)
{
    wn_sockaddrs_t found;

    *listener = (wn_listener_t){.socket = -1};
    wn_resolve(endpoint, &found);
    *cause = found.cause;
    for (unsigned i = 0; i < found.count; i++) {
        if (listen_at(listener, &found.address[i], cause) == WN_OK) {
            return WN_OK;
        }
        wn_listener_close(listener);
    }
    return WN_ERR_NETWORK;
}

void wn_listener_close(wn_listener_t *listener)
{
    if (listener->socket >= 0) {
        close(listener->socket);
        listener->socket = -1;
    }
}
