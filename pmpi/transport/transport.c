#include "pmpi/transport/transport.h"

#include "net/mux/channel.h"
#include "net/mux/mux.h"
#include "pmpi/transport/message.h"
#include "pmpi/transport/requests.h"
#include "pmpi/wait.h"

static wn_mpi_net_t net = {.comm = MPI_COMM_NULL};
static bool is_open;

void wn_mpi_transport_prepare(void)
{
    PMPI_Comm_dup(MPI_COMM_WORLD, &net.comm);
    PMPI_Comm_set_errhandler(net.comm, MPI_ERRORS_RETURN);
}

bool wn_mpi_transport_is_prepared(void)
{
    return net.comm != MPI_COMM_NULL;
}

static wn_status_t net_connect(WN_UNUSED wn_mux_t *mux, wn_ep_t *ep, WN_UNUSED wn_cause_t *cause)
{
    ep->may_share_memory = net.may_share_memory;
    snprintf(ep->device, sizeof ep->device, "the MPI's own");
    return WN_OK;
}

static void net_close(WN_UNUSED wn_transport_t *transport)
{
    wn_requests_cleanup(&net);
    wn_mux_cleanup(&net.super);
}

wn_status_t wn_mpi_transport_open(const wn_transport_params_t *params, wn_transport_t **transport_p,
                                  wn_cause_t *cause)
{
    static const wn_transport_ops_t ops = {wn_mux_create_channel, net_close};
    static const wn_mux_driver_t driver = {offsetof(wn_mpi_ep_t, rank), net_connect,
                                           wn_mpi_net_post, wn_mpi_net_poll, NULL};
    int rank;

    if (net.comm == MPI_COMM_NULL) {
        return wn_fail(cause, WN_ERR_MPI, "the MPI transport needs the check at MPI_Init");
    }
    net.may_share_memory = params->settings->shm;
    PMPI_Comm_rank(net.comm, &rank);
    wn_mux_init(&net.super, (wn_transport_t){&ops, "MPI"}, &driver, params->pool);

    wn_status_t status = wn_mux_set_address(&net.super, rank, &rank, sizeof rank, cause);
    is_open = status == WN_OK;
    *transport_p = is_open ? &net.super.super : NULL;
    return status;
}

typedef struct {
    wn_mpi_waiter_t super;
    MPI_Request barrier;
    bool has_entered;
} drain_waiter_t;

/* A rank enters the barrier once all that it has sent has been received, and goes on receiving
 * until all have entered. */
static wn_status_t drain_test(wn_waiter_t *waiter, wn_activity_t *activity)
{
    drain_waiter_t *self = (drain_waiter_t *)waiter;
    int have_all_entered = 0;

    *activity = WN_ACTIVITY_NONE;
    if (self->has_entered) {
        PMPI_Test(&self->barrier, &have_all_entered, MPI_STATUS_IGNORE);
    }
    if (is_open) {
        wn_mpi_net_poll(&net.super);
    }
    if (net.super.transfers > 0 && net.super.failure == WN_OK) {
        return WN_IN_PROGRESS;
    }
    if (!self->has_entered) {
        self->has_entered = true;
        PMPI_Ibarrier(net.comm, &self->barrier);
    }
    return have_all_entered ? WN_OK : WN_IN_PROGRESS;
}

void wn_mpi_transport_drain(void)
{
    drain_waiter_t waiter = {wn_mpi_waiter(drain_test), MPI_REQUEST_NULL, false};

    if (net.comm == MPI_COMM_NULL) {
        return;
    }
    for (const wn_ep_t *ep = net.super.eps; ep != NULL; ep = ep->next) {
        wn_mpi_net_flush(&net, (const wn_mpi_ep_t *)ep);
    }
    waiter.super.super.is_crowded = true; /* it may be, and nobody is in a hurry */
    wn_mpi_wait(&waiter.super);
    for (int i = 0; i < net.count; i++) {
        PMPI_Cancel(&net.requests[i]);
    }
    PMPI_Comm_free(&net.comm);
    while (net.listeners > 0) {
        wn_requests_test(&net);
    }
}
