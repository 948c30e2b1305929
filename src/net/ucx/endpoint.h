/* A net's endpoints. Call these with the net's lock held, or when nobody else uses the net. */
#ifndef WN_NET_UCX_ENDPOINT_H
#define WN_NET_UCX_ENDPOINT_H

#include "net/ucx/state.h"

/* The driver's operations of these names. */
wn_status_t wn_ep_connect(wn_mux_t *mux, wn_ep_t *ep, wn_cause_t *cause);
bool wn_ep_add_streams(wn_mux_t *mux, wn_ep_t *ep, unsigned count);

/* Closes all by force, which cancels their transfers without a word from the other side. */
void wn_ep_cancel_all(wn_net_t *net);

#endif
