/* The connector to the winnow-aggd daemons of WINNOW_AGGREGATORS. Rank 0 holds a control connection
 * to each, and every rank has a remote UCX net for the data. */
#ifndef WN_AGG_CLIENT_DAEMON_CONNECTOR_H
#define WN_AGG_CLIENT_DAEMON_CONNECTOR_H

#include "agg/client/connector.h"
#include "agg/control/client.h"
#include "net/ucx/remote.h"

typedef struct {
    wn_connector_t super;
    const wn_settings_t *settings;
    uint64_t group;
    wn_remote_t remote;
    uint64_t deadline; /* for the daemons to connect; 0 until we wait for that */

    /* On rank 0. */
    wn_session_t *sessions; /* one for each daemon that is named */
    wn_sessions_request_t *pending;
    uint32_t warned; /* bit i: of daemon i, since it last granted a lane */
} wn_daemon_connector_t;

void wn_daemon_connector_init(wn_daemon_connector_t *connector, const wn_settings_t *settings);

#endif
