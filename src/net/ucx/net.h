/* The UCX transport. A net is one UCX context, one worker, and one endpoint for each other process,
 * whichever channels they share. Any thread may call any of these functions.
 *
 * A rank has one net for all other ranks. It reaches aggregators through remote nets (remote.h). */
#ifndef WN_NET_UCX_NET_H
#define WN_NET_UCX_NET_H

#include "net/transport.h"
#include "net/ucx/types.h"

typedef struct {
    const wn_settings_t *settings;
    const char *device;      /* the interfaces to use if no setting chooses; NULL for all */
    wn_pool_t *pool;         /* NULL if all packets are to come from the heap */
    bool is_for_aggregators; /* it shares no memory, and notices the death of a peer */
    bool can_sleep; /* it is a daemon's: it has a wake-up fd, and ignores wireup messages */
} wn_net_options_t;

/* Opens the net through which a rank reaches other ranks. */
wn_transport_open_t wn_ucx_transport_open;

/* Loads UCX, and returns its version; or NULL. */
const char *wn_net_version(wn_cause_t *cause);

wn_status_t wn_net_open(const wn_net_options_t *options, wn_net_t **net_p, wn_cause_t *cause);

/* As the transport's close(). A remote net may be closed while its peers still need it. */
void wn_net_close(wn_net_t *net);

/* Writes " TRANSPORT/DEVICE" for each that the net may use. */
void wn_net_list_transports(const wn_net_t *net, char *list, size_t size);

#endif
