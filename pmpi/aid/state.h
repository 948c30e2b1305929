/* What a communicator knows of its aggregators. */
#ifndef WN_PMPI_AGG_STATE_H
#define WN_PMPI_AGG_STATE_H

#include "agg/client/remote.h"
#include "agg/control/client.h"
#include "agg/topo/schedule.h"

typedef struct wn_client_state {
    const wn_settings_t *settings;
    wn_plan_t plan;
    wn_schedule_t *schedule; /* the engine's, once it has had aggregators */
    wn_remote_t remote;
    wn_session_t *sessions; /* on rank 0, one for each aggregator that is named */

    /* The same on all ranks. */
    size_t attached;
    wn_agg_share_t share; /* for the next call */
    bool wants_attach;    /* before the next call */
    uint32_t attached_at; /* the call's sequence number */

    /* Rank 0's. */
    uint64_t retry_at;
    uint64_t pause;  /* before the retry after that */
    uint32_t warned; /* bit i: of aggregator i, since it last took us on */
} wn_client_state_t;

#endif
