/* The host's RDMA ports, as sysfs shows them, and those that the settings choose. */
#ifndef WN_NET_UCX_PORT_H
#define WN_NET_UCX_PORT_H

#include "base/log.h"
#include "base/settings.h"

enum { WN_PORTS_MAX = 63 }; /* UCX takes 64 devices, and one may be tcp's */

typedef struct {
    char device[64];
    int number;
} wn_port_t;

typedef struct {
    size_t count;
    wn_port_t port[WN_PORTS_MAX];
} wn_ports_t;

/* Whether @settings name a device or a port, and so rule out the others. */
static inline bool wn_ports_are_named(const wn_ib_settings_t *settings)
{
    return *settings->device != '\0' || settings->port != WN_IB_AUTO;
}

/* Lists the active ports that fit @settings. It is an error if none fits, unless none is named and
 * the host has no active port at all. */
wn_status_t wn_ports_choose(const wn_ib_settings_t *settings, wn_ports_t *ports, wn_cause_t *cause);

#endif
