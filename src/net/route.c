#include "net/route.h"

#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ANY_PORT = 9 };

/* Returns 0 unless the interface is up, and has an IPv4 address that is not for loopback. */
static in_addr_t address_of(const struct ifaddrs *interface)
{
    const struct sockaddr_in *address = (const struct sockaddr_in *)interface->ifa_addr;

    return address != NULL && address->sin_family == AF_INET &&
                   (interface->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING
               ? address->sin_addr.s_addr
               : 0;
}

void wn_host_addresses_init(wn_host_addresses_t *own)
{
    struct ifaddrs *all = NULL;
    size_t count = 0;

    *own = (wn_host_addresses_t){0};
    if (getifaddrs(&all) != 0) {
        return;
    }
    for (struct ifaddrs *one = all; one != NULL && count < WN_INTERFACES_MAX; one = one->ifa_next) {
        own->address[count] = address_of(one);
        count += own->address[count] != 0;
    }
    freeifaddrs(all);
}

/* Returns the address from which we would send to @target, or 0. An address that both hosts have
 * would only lead back to us. */
static in_addr_t source_for(in_addr_t target)
{
    struct sockaddr_in address = {AF_INET, htons(ANY_PORT), {target}, {0}};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (probe < 0) {
        return 0;
    }

    bool has_route = connect(probe, (struct sockaddr *)&address, size) == 0 &&
                     getsockname(probe, (struct sockaddr *)&address, &size) == 0;
    close(probe);
    return has_route && address.sin_addr.s_addr != target ? address.sin_addr.s_addr : 0;
}

bool wn_route_list_interfaces(const wn_host_addresses_t *other, char names[WN_INTERFACE_NAMES_MAX])
{
    in_addr_t sources[WN_INTERFACES_MAX] = {0};
    struct ifaddrs *all = NULL;
    size_t length = 0;

    for (size_t i = 0; i < WN_INTERFACES_MAX && other->address[i] != 0; i++) {
        sources[i] = source_for(other->address[i]);
    }
    if (getifaddrs(&all) != 0) {
        return false;
    }
    for (struct ifaddrs *one = all; one != NULL; one = one->ifa_next) {
        bool is_used = false;

        for (size_t i = 0; i < WN_INTERFACES_MAX; i++) {
            is_used |= sources[i] != 0 && sources[i] == address_of(one);
        }
        if (is_used && length + IF_NAMESIZE <= WN_INTERFACE_NAMES_MAX) {
            length += snprintf(names + length, WN_INTERFACE_NAMES_MAX - length, "%s%s",
                               length > 0 ? "," : "", one->ifa_name);
        }
    }
    freeifaddrs(all);
    return length > 0;
}
