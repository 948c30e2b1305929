/* UCX's entry points. The library is opened when first needed instead of being linked, because
 * it must be loaded with settings of our own, and because a host that lacks it must still be able
 * to tell the other ranks so. */
#ifndef WN_NET_UCX_LIBRARY_H
#define WN_NET_UCX_LIBRARY_H

#include "base/library.h"
#include "base/overlay.h"

#include <ucp/api/ucp.h>

#define WN_UCX_FUNCTIONS(X)           \
    X(ucp_am_recv_data_nbx)           \
    X(ucp_am_send_nbx)                \
    X(ucp_cleanup)                    \
    X(ucp_config_modify)              \
    X(ucp_config_print)               \
    X(ucp_config_read)                \
    X(ucp_config_release)             \
    X(ucp_context_print_info)         \
    X(ucp_context_query)              \
    X(ucp_ep_close_nbx)               \
    X(ucp_ep_create)                  \
    X(ucp_ep_print_info)              \
    X(ucp_get_version)                \
    X(ucp_get_version_string)         \
    X(ucp_init_version)               \
    X(ucp_mem_map)                    \
    X(ucp_mem_unmap)                  \
    X(ucp_request_free)               \
    X(ucp_worker_arm)                 \
    X(ucp_worker_create)              \
    X(ucp_worker_destroy)             \
    X(ucp_worker_get_address)         \
    X(ucp_worker_get_efd)             \
    X(ucp_worker_progress)            \
    X(ucp_worker_release_address)     \
    X(ucp_worker_set_am_recv_handler) \
    X(ucs_status_string)

typedef struct {
    WN_UCX_FUNCTIONS(WN_LIBRARY_FIELD)
} wn_ucx_t;

extern wn_ucx_t wn_ucx;

/* Fills wn_ucx, leaving the process's signals and memory hooks alone. UCX is never unloaded. */
wn_status_t wn_ucx_load(wn_cause_t *cause);

/* Lays UCX_NAME over the environment for each WINNOW_UCX_NAME. UCX takes a prefix only for its
 * upper layer's variables, and its transports read theirs while a context and a worker are made. */
wn_status_t wn_ucx_push_variables(wn_overlay_t *overlay, wn_cause_t *cause);

/* WN_OK if @status is UCS_OK; or else says that @what failed, and why. */
wn_status_t wn_ucx_check(ucs_status_t status, const char *what, wn_cause_t *cause);

#endif
