/* A transport is a process's access to one kind of network, and makes a channel for each team. Its
 * channels share their connections. Any thread may call it. */
#ifndef WN_NET_TRANSPORT_H
#define WN_NET_TRANSPORT_H

#include "base/rlimit.h"
#include "base/settings.h"
#include "net/channel.h"
#include "net/shm/pool.h"

typedef struct wn_transport wn_transport_t;

typedef struct {
    /* Makes our end, as @rank, of a new channel. Messages to it are kept from now on. */
    wn_status_t (*create_channel)(wn_transport_t *transport, int rank, wn_channel_t **channel_p,
                                  wn_cause_t *cause);

    /* Call it once its channels are destroyed, and no other rank needs anything from this one. */
    void (*close)(wn_transport_t *transport);
} wn_transport_ops_t;

struct wn_transport {
    const wn_transport_ops_t *ops;
    const char *name;
};

typedef struct {
    const wn_settings_t *settings;
    wn_pool_t *pool;        /* for its packets; it must outlive the transport */
    const char *interfaces; /* those that reach other hosts, joined by commas; NULL if not known */
} wn_transport_params_t;

typedef wn_status_t wn_transport_open_t(const wn_transport_params_t *params,
                                        wn_transport_t **transport_p, wn_cause_t *cause);

/* UCX aborts the process if it runs out of descriptors or memory, so it is opened only where there
 * are plenty. Its thread alone takes 72 MiB of address space. */
static inline wn_status_t wn_transport_check_ucx_limits(wn_cause_t *cause)
{
    wn_status_t status = wn_rlimit_check_descriptors(24, "UCX", cause);

    return status == WN_OK ? wn_rlimit_check_memory(128 * WN_MIB, "UCX", cause) : status;
}

#endif
