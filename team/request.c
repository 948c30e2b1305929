#include "team/request.h"

#include "agg/owner/failure.h"
#include "team/progress.h"

#include <math.h>

/* No sum of a team is a reduce, so that stands for leaving. */
static bool is_leaving(uint64_t shape)
{
    return wn_shape_collective(shape) == WN_REDUCE;
}

static int explain_mismatch(const wn_summary_t *abort, wn_cause_t *cause)
{
    const wn_signature_t *other = is_leaving(abort->least.shape) ? &abort->least : &abort->greatest;

    if (is_leaving(other->shape)) {
        return wn_fail(cause, WINNOW_FAILED, "rank %d has left without making this sum",
                       other->rank);
    }
    *cause = wn_describe_mismatch("a sum", &abort->least, &abort->greatest);
    return WINNOW_MISMATCH;
}

static int explain(wn_status_t status, const wn_summary_t *abort, wn_cause_t *cause)
{
    switch (status) {
    case WN_OK:
        return WINNOW_OK;
    case WN_ERR_MISMATCH:
        return explain_mismatch(abort, cause);
    case WN_ERR_PEER:
        *cause = wn_describe_peer_failure(abort->ballot.objector, (wn_status_t)abort->ballot.value);
        return abort->ballot.value == WN_ERR_TIMEOUT ? WINNOW_TIMED_OUT : WINNOW_FAILED;
    default:
        wn_cause_set(cause, "a sum has failed: %s; standard error says more",
                     wn_status_string(status));
        return status == WN_ERR_TIMEOUT     ? WINNOW_TIMED_OUT
               : status == WN_ERR_NO_MEMORY ? WINNOW_NO_MEMORY
                                            : WINNOW_FAILED;
    }
}

static void request_run(wn_task_t *task)
{
    winnow_request_t *request = (winnow_request_t *)task;
    wn_status_t status = WN_OK;
    wn_coll_t coll;

    /* Later than that, the others may have ended, and a message to them would fail. */
    wn_coll_init(&request->team->core, &request->args, &coll);
    if (!request->args.is_last || wn_team_has_data_in_flight(request->team)) {
        status = wn_team_run_coll(request->team, &coll);
    }
    pthread_mutex_lock(&request->lock);
    request->result = explain(status, &coll.outcome.abort, &request->cause);
    pthread_cond_broadcast(&request->is_complete);
    pthread_mutex_unlock(&request->lock);
}

void wn_team_request_post(winnow_request_t *request, winnow_team_t *team,
                          const wn_coll_args_t *args)
{
    *request = (winnow_request_t){.task.run = request_run,
                                  .team = team,
                                  .args = *args,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .is_complete = PTHREAD_COND_INITIALIZER,
                                  .result = WINNOW_IN_PROGRESS};
    wn_executor_submit(team->executor, &request->task);
}

void wn_team_request_post_leave(winnow_request_t *request, winnow_team_t *team)
{
    const wn_team_params_t *params = &team->core.params;
    wn_recipients_t nobody = {
        .collective = WN_REDUCE, .rank = params->rank, .ranks = params->ranks};

    wn_team_request_post(
        request, team,
        &(wn_coll_args_t){.call.recipients = nobody, .defers = true, .is_last = true});
}

int wn_team_request_wait(winnow_request_t *request, double seconds)
{
    uint64_t due = wn_now() + wn_nanoseconds(seconds >= 0 ? seconds : INFINITY);
    struct timespec deadline = wn_timespec(due);

    pthread_mutex_lock(&request->lock);
    while (request->result == WINNOW_IN_PROGRESS && seconds != 0 &&
           pthread_cond_clockwait(&request->is_complete, &request->lock, CLOCK_MONOTONIC,
                                  &deadline) == 0) {
    }

    int result = request->result;
    pthread_mutex_unlock(&request->lock);
    return result;
}
