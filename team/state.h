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
    uint64_t timeout; /* in nanoseconds; 0 for none */
    atomic_bool is_closing;
};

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
