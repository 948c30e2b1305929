/* A team is one rank's part of a communicator or process group: its plan, its peers, and the queue
 * of its colls. One thread at a time uses a team, and it must not be moved.
 *
 * The first coll on a team is its set-up (WN_COLL_SETUP), which fills in most of these fields. */
#ifndef WN_AGG_CORE_TEAM_H
#define WN_AGG_CORE_TEAM_H

#include "agg/client/client.h"
#include "agg/coll/workspace.h"
#include "agg/core/context.h"
#include "agg/core/oob.h"
#include "agg/topo/plan_file.h"

typedef struct {
    int rank;
    int ranks;
    wn_oob_t *oob;             /* must last until set-up is complete */
    wn_connector_t *connector; /* NULL if no aggregators are named; must outlive the team */
    uint16_t features;         /* the owner's; set-up finds those that all ranks have */
    bool can_use_mpi;          /* the context's second transport reaches the team's ranks */
} wn_team_params_t;

/* For CUDA IPC. A rank's local peers are the members of its lowest group, if on one host. */
typedef struct {
    bool is_enabled;
    int local_peers[WN_JOB_TERMS_MAX];
    wn_ipc_reduce_t reduce;
    const wn_gpu_context_t *mapped; /* the one whose arena they have mapped */
    const wn_gpu_context_t *unable; /* the latest that could not share its arena, or map theirs */
} wn_team_ipc_t;

typedef struct {
    wn_context_t *context;
    wn_team_params_t params;

    wn_queue_t colls; /* those that are posted and not complete; only the first one runs */
    uint64_t sums_posted;
    uint64_t activity;   /* rises whenever a coll gets further, outside the workspace */
    bool is_ready;       /* it has been set up */
    wn_status_t failure; /* WN_OK until an error that every later coll must give again */

    uint64_t group; /* not 0, and the same for all teams of the same processes in the same order */
    int hosts;
    wn_link_t link;
    uint64_t round_trip;   /* between the hosts, in nanoseconds */
    bool is_crowded;       /* our machine has more of the team's ranks than cores */
    bool allows_zero_copy; /* the same on all ranks: see agg/coll/zero_copy.h */
    bool sends_from_gpu;   /* our input leaves the host at once, and the channel can read a GPU */
    uint16_t common_features; /* of all ranks */
    wn_hybrid_rule_t hybrid;  /* from the plan file, for the owner */
    wn_workers_t *workers;    /* the context's, or NULL */

    wn_plan_t plan; /* kept only while aggregators may need it */
    wn_schedule_t schedule;
    wn_channel_t *channel;
    wn_proto_t proto;
    wn_workspace_t workspace;
    wn_client_t client;
    wn_finished_t *redo_table; /* a row for each rank, once aggregators have been asked */
    wn_team_ipc_t ipc;
} wn_team_t;

/* Purely local, and cannot fail. */
void wn_team_init(wn_team_t *team, wn_context_t *context, const wn_team_params_t *params);

/* Purely local too, so ranks may do it at different times. No coll may be pending. */
void wn_team_cleanup(wn_team_t *team);

/* For set-up, once the team has its plan: makes all that follows from it. */
wn_status_t wn_team_build(wn_team_t *team);

/* Between rounds: changes to a schedule with @aggregators, which are on @channel. After a failure
 * the old one stays. */
wn_status_t wn_team_reschedule(wn_team_t *team, size_t aggregators, wn_channel_t *channel);

#endif
