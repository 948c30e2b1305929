/* Finds the network interfaces through which another host can be reached. UCX chooses among all
 * interfaces without looking at routes, and so may take one such as docker0 that leads nowhere. */
#ifndef WN_NET_ROUTE_H
#define WN_NET_ROUTE_H

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>

enum { WN_INTERFACES_MAX = 16, WN_INTERFACE_NAMES_MAX = WN_INTERFACES_MAX * IF_NAMESIZE };

/* A host's IPv4 addresses, apart from loopback. Zeros fill the rest. */
typedef struct {
    in_addr_t address[WN_INTERFACES_MAX];
} wn_host_addresses_t;

void wn_host_addresses_init(wn_host_addresses_t *own);

/* Joins with commas the names of our interfaces that the kernel would use for any of the @other
 * host's addresses. Returns whether there are any. It sends nothing. */
bool wn_route_list_interfaces(const wn_host_addresses_t *other, char names[WN_INTERFACE_NAMES_MAX]);

#endif
