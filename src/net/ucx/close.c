/* Closes a net. UCX aborts if a worker is destroyed with a transfer under way, and cannot cancel
 * every transfer, so some nets must outlive the call. */
#include "net/mux/mux.h"
#include "net/ucx/endpoint.h"
#include "net/ucx/net.h"

#include <stdlib.h>

/* The remote nets that are closed, but still have a transfer under way. */
static pthread_mutex_t lingering_lock = PTHREAD_MUTEX_INITIALIZER;
static wn_net_t *lingering;

static void net_destroy(wn_net_t *net)
{
    if (net->worker != NULL) {
        wn_ucx.ucp_worker_destroy(net->worker);
    }
    wn_pool_cleanup(&net->own_pool);
    wn_mux_cleanup(&net->super);
    if (net->pool_memory != NULL) {
        wn_ucx.ucp_mem_unmap(net->context, net->pool_memory);
    }
    if (net->context != NULL) {
        wn_ucx.ucp_cleanup(net->context);
    }
    free(net);
}

/* A transfer can outlast our endpoints, as when it runs on one that UCX made by itself. It ends
 * once its peer has gone, so each close tries again for the nets that were closed before it. */
static void net_destroy_when_idle(wn_net_t *closed)
{
    pthread_mutex_lock(&lingering_lock);
    closed->next = lingering;
    lingering = closed;
    for (wn_net_t **link = &lingering, *net; (net = *link) != NULL;) {
        while (net->super.transfers > 0 && wn_ucx.ucp_worker_progress(net->worker) != 0) {
        }
        if (net->super.transfers > 0) {
            link = &net->next;
        } else {
            *link = net->next;
            net_destroy(net);
        }
    }
    pthread_mutex_unlock(&lingering_lock);
}

/* A rank's own net is closed just before the exit, and may leave everything to that. It must if a
 * FIN or a credit is still under way to a process that has stopped listening. */
void wn_net_close(wn_net_t *net)
{
    if (net->super.is_for_aggregators) {
        wn_ep_cancel_all(net);
        net_destroy_when_idle(net);
    } else if (net->super.transfers == 0) {
        net_destroy(net);
    }
}
