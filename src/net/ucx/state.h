/* The objects that the files of the UCX transport share. It is a driver for the multiplexer
 * (net/mux/mux.h), whose lock also guards the one UCX worker. */
#ifndef WN_NET_UCX_STATE_H
#define WN_NET_UCX_STATE_H

#include "net/mux/state.h"
#include "net/ucx/library.h"
#include "net/ucx/types.h"

enum { WN_AM_ID = 0 };

typedef struct {
    wn_ep_t super;
    ucp_ep_h handles[WN_STREAMS_MAX]; /* one for each stream; NULL if it has not been made */
    uint8_t address[];                /* of the other worker */
} wn_ucx_ep_t;

struct wn_net {
    wn_mux_t super;
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_mem_h pool_memory; /* NULL unless the pool is registered */
    int descriptor;
    wn_pool_t own_pool; /* of a net that is not given one */

    /* For remote nets. */
    atomic_uint users;
    uint64_t key;   /* under which it is shared, or 0 */
    wn_net_t *next; /* among the shared ones, and later among those that linger (see close.c) */
};

#endif
