/* A net's endpoints. Call these with the net's lock held, or when nobody else uses the net. */
#ifndef WN_NET_UCX_ENDPOINT_H
#define WN_NET_UCX_ENDPOINT_H

#include "net/ucx/state.h"

/* Finds the endpoint to the process at @address, or makes one. */
wn_status_t wn_ep_get(wn_net_t *net, const wn_contact_t *contact, const wn_address_t *address,
                      wn_ep_t **ep_p, wn_cause_t *cause);

/* Closes all by force, which cancels their transfers without a word from the other side. */
void wn_ep_cancel_all(wn_net_t *net);

/* Frees our records. UCX's endpoints go with the worker, because closing one in the usual way would
 * talk to its peer, which may be gone. */
void wn_ep_forget_all(wn_net_t *net);

#endif
