#include "net/fabric.h"

#include <stdlib.h>

wn_status_t wn_fabric_configure(ucp_config_t *config, const wn_net_options_t *options,
                                wn_cause_t *cause)
{
    if (options->device == NULL || getenv("UCX_NET_DEVICES") != NULL ||
        getenv("WINNOW_UCX_NET_DEVICES") != NULL) {
        return WN_OK;
    }
    return wn_ucx_check(wn_ucx.ucp_config_modify(config, "NET_DEVICES", options->device),
                        "ucp_config_modify", cause);
}
