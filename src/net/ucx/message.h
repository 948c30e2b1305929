/* The multiplexer's messages, as UCX's active messages. */
#ifndef WN_NET_UCX_MESSAGE_H
#define WN_NET_UCX_MESSAGE_H

#include "net/ucx/state.h"

/* The driver's operations of these names. */
const char *wn_net_post(wn_send_t *send);
void wn_net_poll(wn_mux_t *mux);

/* UCX's handler for WN_AM_ID. */
ucs_status_t wn_net_on_message(void *net, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *param);

#endif
