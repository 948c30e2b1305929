#include "team/lifetime.h"

#include "base/isolate.h"
#include "team/check.h"
#include "team/oob.h"
#include "team/progress.h"
#include "team/request.h"
#include "team/runtime.h"

#include <stdlib.h>

typedef struct {
    wn_task_t task; /* first, so that a task is its set-up */
    winnow_team_t *team;
    wn_team_oob_t oob;
    wn_status_t status;
} setup_t;

static void setup_run(wn_task_t *task)
{
    setup_t *setup = (setup_t *)task;
    wn_coll_t coll;

    setup->status = WN_ERR_LIMIT;
    if (wn_executor_is_current()) { /* or else nobody would serve the out-of-band collectives */
        wn_coll_init(&setup->team->core, &(wn_coll_args_t){.kind = WN_COLL_SETUP}, &coll);
        setup->status = wn_team_run_coll(setup->team, &coll);
    }
    setup->team->core.params.oob = NULL;
    wn_team_oob_close(&setup->oob);
}

static wn_status_t team_set_up(winnow_team_t *team, const winnow_team_params_t *params)
{
    const wn_settings_t *settings = &wn_team_runtime.settings;
    setup_t setup = {.task.run = setup_run, .team = team};
    wn_team_params_t core = {.rank = params->rank, .ranks = params->size, .oob = &setup.oob.super};

    if (settings->aggregators.count > 0) {
        wn_daemon_connector_init(&team->connector, settings);
        core.connector = &team->connector.super;
    }
    wn_team_init(&team->core, &wn_team_runtime.context, &core);
    wn_team_oob_init(&setup.oob, params);
    wn_executor_submit(team->executor, &setup.task);
    wn_team_oob_serve(&setup.oob);
    return setup.status;
}

void wn_team_set_timeout(winnow_team_t *team, double seconds)
{
    uint64_t callers = wn_nanoseconds(seconds);
    uint64_t users = wn_team_runtime.settings.timeout * WN_SECOND;

    team->timeout = callers > 0 && users > 0 ? WN_MIN(callers, users) : callers + users;
}

static void team_free(void *argument)
{
    winnow_team_t *team = argument;

    wn_team_cleanup(&team->core);
    wn_executor_release(team->executor);
    free(team);
}

/* After WN_ERR_PEER, all ranks know that set-up has failed, and one has said why. */
static int explain(wn_status_t status, wn_cause_t *cause)
{
    if (status == WN_ERR_TIMEOUT) {
        return wn_fail(cause, WINNOW_FAILED, "the caller's allgather has failed");
    }
    wn_cause_set(cause, "the team could not be set up; standard error says why");
    return status == WN_ERR_PEER && wn_team_runtime.settings.fallback != WN_FALLBACK_ERROR
               ? WINNOW_UNAVAILABLE
               : WINNOW_FAILED;
}

int wn_team_open(const winnow_team_params_t *params, winnow_team_t **team_p, wn_cause_t *cause)
{
    wn_team_runtime_start(params->rank, params->size);

    int result = wn_team_check(params, cause);
    if (result != WINNOW_OK) {
        return result;
    }

    winnow_team_t *team = calloc(1, sizeof *team);
    if (team == NULL || (team->executor = wn_executor_create()) == NULL) {
        free(team);
        return wn_fail(cause, WINNOW_NO_MEMORY, "out of memory");
    }
    wn_team_set_timeout(team, params->timeout);

    wn_status_t status = team_set_up(team, params);
    if (status != WN_OK) {
        wn_isolate(team_free, team);
        return explain(status, cause);
    }
    *team_p = team;
    return WINNOW_OK;
}

void wn_team_close(winnow_team_t *team)
{
    winnow_request_t leave;

    team->is_closing = true;
    wn_team_request_post_leave(&leave, team);
    wn_team_request_wait(&leave, -1);
    wn_isolate(team_free, team);
}
