/* Chooses the devices that a net uses, and how it uses those for RDMA. Only our own context is
 * configured: the environment would change the MPI's UCX too. */
#ifndef WN_NET_UCX_FABRIC_H
#define WN_NET_UCX_FABRIC_H

#include "net/ucx/library.h"
#include "net/ucx/net.h"

wn_status_t wn_fabric_configure(ucp_config_t *config, const wn_net_options_t *options,
                                wn_cause_t *cause);

#endif
