/* The limit on locked memory. RDMA's buffers count against it, and UCX, when it cannot lock one,
 * tries again for ever. So the limit is checked first. */
#ifndef WN_NET_UCX_MEMLOCK_H
#define WN_NET_UCX_MEMLOCK_H

#include "base/log.h"

/* In bytes; SIZE_MAX if this process has none. */
size_t wn_memlock_limit(void);

/* Fails if @transports, as wn_net_list_transports() gives them, need more than that. */
wn_status_t wn_memlock_check(const char *transports, wn_cause_t *cause);

#endif
