/* Chooses the devices that a net uses, and how it uses those for RDMA. Only our own context is
 * configured: the environment would change the MPI's UCX too. */
#ifndef WN_NET_UCX_FABRIC_H
#define WN_NET_UCX_FABRIC_H

#include "base/settings.h"
#include "net/ucx/library.h"

/* @interface lists those for tcp to use if no setting chooses, or NULL for all. */
wn_status_t wn_fabric_configure(ucp_config_t *config, const wn_ib_settings_t *ib,
                                const char *interface, wn_cause_t *cause);

enum { WN_TRANSPORT_LIST_MAX = 512 };

/* Writes the value for UCX_TLS: the user's, but without the posix transport unless that is named.
 * It would take 4 MB of /dev/shm for each rank without reserving them, which ends in SIGBUS for us
 * or for the MPI where /dev/shm is small. System V's segments serve as well. Returns whether
 * the user has chosen any. */
bool wn_fabric_choose_transports(const ucp_config_t *config, char list[WN_TRANSPORT_LIST_MAX]);

#endif
