/* The objects behind the handles of winnow_team.h. */
#ifndef WN_TEAM_STATE_H
#define WN_TEAM_STATE_H

#include "agg/client/daemon_connector.h"
#include "agg/core/coll.h"
#include "base/executor.h"
#include "include/winnow_team.h"

/* Once it is set up, only its executor's tasks use the core's team. */
struct winnow_team {
    wn_team_t core;
    wn_daemon_connector_t connector;
    wn_executor_t *executor;
    uint64_t active_at;       /* when its latest coll ended */
    _Atomic uint64_t timeout; /* in nanoseconds; 0 for none */
    atomic_bool is_closing;
};

/* By this long after a sum, the kernel has delivered what we have sent, even on a slow link. */
#define WN_TEAM_LINGER (2 * WN_SECOND)

static inline bool wn_team_has_data_in_flight(const winnow_team_t *team)
{
    return wn_now() - team->active_at < WN_TEAM_LINGER;
}

struct winnow_request {
    wn_task_t task; /* first, so that a task is its request */
    winnow_team_t *team;
    wn_coll_args_t args;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t is_complete;
    int result;
    wn_cause_t cause; /* of an error */
};

#endif
