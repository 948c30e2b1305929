/* Chooses the devices that a net uses. */
#ifndef WN_NET_FABRIC_H
#define WN_NET_FABRIC_H

#include "net/net.h"
#include "net/ucx.h"

wn_status_t wn_fabric_configure(ucp_config_t *config, const wn_net_options_t *options,
                                wn_cause_t *cause);

#endif
