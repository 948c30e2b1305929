#include "net/ucx/endpoint.h"

static bool is_tcp(const wn_ep_t *ep)
{
    return strncmp(ep->device, "tcp/", strlen("tcp/")) == 0;
}

/* UCX 1.13 names an endpoint's transports only in print, as in "lane[0]:  3:tcp/lo.0 md[1] ...". */
static void ep_read_transports(wn_ep_t *ep)
{
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");

    if (stream != NULL) {
        wn_ucx.ucp_ep_print_info(((wn_ucx_ep_t *)ep)->handles[0], stream);
        fclose(stream);
    }
    ep->has_rdma = strstr(text, ":rc_") != NULL || strstr(text, ":dc_") != NULL;

    const char *lane = strstr(text, "lane[0]:");
    char *path = NULL;
    if (lane == NULL || sscanf(lane, "lane[0]: %*[0-9]:%39s", ep->device) != 1) {
        snprintf(ep->device, sizeof ep->device, "unknown");
    } else if ((path = strrchr(ep->device, '.')) != NULL) {
        *path = '\0';
    }

    /* A user who has confined UCX to tcp wants no shared memory used. */
    ep->may_share_memory = !is_tcp(ep);
}

static void on_ep_failure(void *mux, WN_UNUSED ucp_ep_h handle, ucs_status_t status)
{
    wn_mux_fail(mux, WN_ERR_NETWORK, "a connection failed", wn_ucx.ucs_status_string(status));
}

/* Ranks do not ask UCX to notice each other's death, because that turns shared memory off. An
 * endpoint goes with its worker, because closing it would talk to its peer, which may be gone. */
static wn_status_t ep_create_stream(wn_mux_t *mux, wn_ucx_ep_t *ep, unsigned stream,
                                    wn_cause_t *cause)
{
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = (const ucp_address_t *)ep->address,
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {on_ep_failure, mux}};

    if (mux->is_for_aggregators) {
        params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    }
    return wn_ucx_check(
        wn_ucx.ucp_ep_create(((wn_net_t *)mux)->worker, &params, &ep->handles[stream]),
        "ucp_ep_create", cause);
}

wn_status_t wn_ep_connect(wn_mux_t *mux, wn_ep_t *ep, wn_cause_t *cause)
{
    wn_status_t status = ep_create_stream(mux, (wn_ucx_ep_t *)ep, 0, cause);

    if (status == WN_OK) {
        ep_read_transports(ep);
    }
    return status;
}

/* Over tcp each of UCX's endpoints is a connection of its own. */
bool wn_ep_add_streams(wn_mux_t *mux, wn_ep_t *ep, unsigned count)
{
    wn_ucx_ep_t *self = (wn_ucx_ep_t *)ep;
    bool has_all = is_tcp(ep) && !ep->has_rdma;
    wn_cause_t cause;

    for (unsigned i = 1; i < count && has_all; i++) {
        has_all = self->handles[i] != NULL || ep_create_stream(mux, self, i, &cause) == WN_OK;
    }
    return has_all;
}

void wn_ep_cancel_all(wn_net_t *net)
{
    ucp_request_param_t param = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = UCP_EP_CLOSE_FLAG_FORCE};
    uint64_t deadline = wn_now() + WN_SECOND;

    net->super.failure = WN_ERR_NETWORK; /* so that the cancellations are not reported */
    for (wn_ep_t *ep = net->super.eps; ep != NULL; ep = ep->next) {
        ucp_ep_h *handle = &((wn_ucx_ep_t *)ep)->handles[0];
        ucs_status_ptr_t request =
            *handle != NULL ? wn_ucx.ucp_ep_close_nbx(*handle, &param) : NULL;

        *handle = NULL;
        if (UCS_PTR_IS_PTR(request)) {
            wn_ucx.ucp_request_free(request);
        }
    }
    while (net->super.transfers > 0 && wn_now() < deadline) {
        wn_ucx.ucp_worker_progress(net->worker);
    }
}
