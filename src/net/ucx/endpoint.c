#include "net/ucx/endpoint.h"

#include <stdlib.h>

/* UCX 1.13 names an endpoint's transports only in print, as in "lane[0]:  3:tcp/lo.0 md[1] ...". */
static void ep_read_transports(wn_ep_t *ep)
{
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");

    if (stream != NULL) {
        wn_ucx.ucp_ep_print_info(ep->handle, stream);
        fclose(stream);
    }
    ep->has_rdma = strstr(text, ":rc_") != NULL || strstr(text, ":dc_") != NULL;

    const char *lane = strstr(text, "lane[0]:");
    if (lane == NULL || sscanf(lane, "lane[0]: %*[0-9]:%15[a-z0-9_]", ep->transport) != 1) {
        snprintf(ep->transport, sizeof ep->transport, "unknown");
    }
}

/* A user who has confined UCX to tcp wants no shared memory used. */
static void ep_map_pool(wn_ep_t *ep, const wn_net_t *net, const wn_address_t *address)
{
    wn_pool_address_t pool;

    if (address->net.pool_size == sizeof pool && strcmp(ep->transport, "tcp") != 0) {
        memcpy(&pool, address->worker + address->net.worker_size, sizeof pool);
        wn_lender_open(&ep->lender, net->pool, &pool);
    }
}

static void on_ep_failure(void *net, WN_UNUSED ucp_ep_h handle, ucs_status_t status)
{
    wn_net_fail(net, WN_ERR_NETWORK, "a connection failed", wn_ucx.ucs_status_string(status));
}

wn_status_t wn_ep_get(wn_net_t *net, const wn_contact_t *contact, const wn_address_t *address,
                      wn_ep_t **ep_p, wn_cause_t *cause)
{
    if ((*ep_p = wn_net_find_ep(net, address->net.process_id)) != NULL) {
        return WN_OK;
    }

    wn_ep_t *ep = calloc(1, sizeof *ep);
    if (ep == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    /* Ranks do not ask UCX to notice each other's death, because that turns shared memory off. */
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = (const ucp_address_t *)address->worker,
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {on_ep_failure, net}};
    if (net->is_for_aggregators) {
        params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    }

    ucs_status_t status = wn_ucx.ucp_ep_create(net->worker, &params, &ep->handle);
    if (status != UCS_OK) {
        free(ep);
        return wn_fail(cause, WN_ERR_NETWORK, "ucp_ep_create to rank %d: %s", contact->rank,
                       wn_ucx.ucs_status_string(status));
    }

    ep->process_id = address->net.process_id;
    ep_read_transports(ep);
    if (contact->is_local) {
        ep_map_pool(ep, net, address);
    }
    wn_debug("connected to rank %d over %s%s", contact->rank, ep->transport,
             ep->lender.area != NULL ? ", and mapped its packets" : "");
    ep->next = net->eps;
    *ep_p = net->eps = ep;
    return WN_OK;
}

void wn_ep_cancel_all(wn_net_t *net)
{
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_EP_CLOSE_FLAG_FORCE};
    uint64_t deadline = wn_now() + WN_SECOND;

    net->failure = WN_ERR_NETWORK; /* so that the cancellations are not reported */
    for (wn_ep_t *ep = net->eps; ep != NULL; ep = ep->next) {
        ucs_status_ptr_t request = wn_ucx.ucp_ep_close_nbx(ep->handle, &param);

        if (UCS_PTR_IS_PTR(request)) {
            wn_ucx.ucp_request_free(request);
        }
    }
    while (net->transfers > 0 && wn_now() < deadline) {
        wn_ucx.ucp_worker_progress(net->worker);
    }
}

void wn_ep_forget_all(wn_net_t *net)
{
    while (net->eps != NULL) {
        wn_ep_t *ep = net->eps;

        net->eps = ep->next;
        wn_lender_close(&ep->lender);
        free(ep);
    }
}
