#include "net/ucx/message.h"

#include "base/counters.h"
#include "net/mux/receive.h"
#include "net/mux/send.h"

/* One poll progresses UCX up to this many times, for as long as it finds work. */
enum { PROGRESS_ROUNDS = 4 };

static const char *error_text(ucs_status_t status)
{
    return status == UCS_OK ? NULL : wn_ucx.ucs_status_string(status);
}

/* Without a registration cache, UCX would register a packet anew for each transfer. */
static void param_add_registration(WN_UNUSED ucp_request_param_t *param,
                                   WN_UNUSED const wn_net_t *net, WN_UNUSED const void *data)
{
#if UCP_API_VERSION >= UCP_VERSION(1, 13)
    const wn_pool_area_t *area = net->super.pool->area;

    if (net->pool_memory != NULL && (uintptr_t)data - (uintptr_t)area < sizeof *area) {
        param->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
        param->memh = net->pool_memory;
    }
#endif
}

static void on_sent(void *request, ucs_status_t status, void *send)
{
    wn_send_complete(send, error_text(status));
    wn_ucx.ucp_request_free(request);
}

/* Credits already bound what is in flight, so a rendezvous only adds a round trip, unless the data
 * then goes straight into the receiver's packet. */
static uint32_t choose_protocol(const wn_send_t *send)
{
    if (send->ep->has_rdma) {
        return 0;
    }
    return send->size > WN_PACKET_MAX ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER;
}

const char *wn_net_post(wn_send_t *send)
{
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                     UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                 .flags = choose_protocol(send),
                                 .memory_type = UCS_MEMORY_TYPE_HOST,
                                 .cb.send = on_sent,
                                 .user_data = send};
    ucp_ep_h handle = ((wn_ucx_ep_t *)send->ep)->handles[send->stream];

    if (handle == NULL) {
        return "the connection was closed";
    }
    if (send->packet != NULL && send->packet->attachment.is_on_device) {
        param.memory_type = UCS_MEMORY_TYPE_CUDA;
        wn_counter_add(WN_BYTES_GPUDIRECT, send->size);
    }
    if (send->ep->has_rdma) {
        param_add_registration(&param, (wn_net_t *)send->mux, send->data);
    }

    ucs_status_ptr_t request = wn_ucx.ucp_am_send_nbx(
        handle, WN_AM_ID, send->header, send->header_size, send->data, send->size, &param);
    if (request == NULL) {
        wn_send_complete(send, NULL);
    }
    return UCS_PTR_IS_ERR(request) ? error_text(UCS_PTR_STATUS(request)) : NULL;
}

void wn_net_poll(wn_mux_t *mux)
{
    ucp_worker_h worker = ((wn_net_t *)mux)->worker;

    for (int i = 0; i < PROGRESS_ROUNDS && wn_ucx.ucp_worker_progress(worker) != 0; i++) {
    }
}

static void on_fetched(void *request, ucs_status_t status, WN_UNUSED size_t size, void *arrival)
{
    wn_arrival_complete(arrival, error_text(status));
    wn_ucx.ucp_request_free(request);
}

static void arrival_fetch(const wn_net_t *net, wn_arrival_t *arrival, void *descriptor, size_t size)
{
    ucp_request_param_t param = {.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                 .cb.recv_am = on_fetched,
                                 .user_data = arrival};

    param_add_registration(&param, net, arrival->destination);
    ucs_status_ptr_t request =
        wn_ucx.ucp_am_recv_data_nbx(net->worker, descriptor, arrival->destination, size, &param);

    if (!UCS_PTR_IS_PTR(request)) {
        wn_arrival_complete(arrival, error_text(UCS_PTR_STATUS(request)));
    }
}

ucs_status_t wn_net_on_message(void *net, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *param)
{
    wn_arrival_t *arrival = wn_arrival_begin(net, header, header_size, size, NULL);

    if (arrival == NULL) {
        return UCS_OK;
    }
    if (size > 0 && (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
        arrival_fetch(net, arrival, data, size);
        return UCS_OK;
    }

    /* UCX's copy is misaligned, and over tcp does not outlive this call. */
    if (size > 0) {
        memcpy(arrival->destination, data, size);
    }
    wn_arrival_complete(arrival, NULL);
    return UCS_OK;
}
