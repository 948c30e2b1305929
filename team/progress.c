#include "team/progress.h"

#include "agg/core/wait.h"
#include "agg/owner/stall.h"
#include "base/isolate.h"

/* By then the kernel has delivered what we have sent, even on a slow link. */
#define CLOSING_TIMEOUT (2 * WN_SECOND)

typedef struct {
    wn_waiter_t super;
    winnow_team_t *team;
    wn_coll_t *coll;
    wn_stall_t stall;
} coll_waiter_t;

static wn_status_t waiter_test(wn_waiter_t *waiter, wn_activity_t *activity)
{
    return wn_wait_test_coll(waiter, ((coll_waiter_t *)waiter)->coll, activity);
}

static void waiter_serve(WN_UNUSED wn_waiter_t *waiter)
{
}

static void waiter_on_idle(wn_waiter_t *waiter, uint64_t idle_time)
{
    coll_waiter_t *self = (coll_waiter_t *)waiter;
    wn_team_t *core = &self->team->core;

    if (core->is_ready && (self->team->is_closing ? idle_time >= CLOSING_TIMEOUT
                                                  : wn_stall_check(&self->stall, idle_time))) {
        wn_team_time_out(core);
    }
}

static void describe(const wn_stall_t *stall, wn_stall_group_t *group)
{
    const wn_team_params_t *params = &((const wn_coll_t *)stall->subject)->team->params;

    group->rank = params->rank;
    group->ranks = params->ranks;
}

static void wait_isolated(void *waiter)
{
    wn_wait(waiter);
}

wn_status_t wn_team_run_coll(winnow_team_t *team, wn_coll_t *coll)
{
    wn_coll_post(coll);

    coll_waiter_t waiter = {{.test = waiter_test, .serve = waiter_serve, .on_idle = waiter_on_idle},
                            team,
                            coll,
                            {.ops = &wn_stall_in_coll,
                             .subject = coll,
                             .settings = wn_coll_settings(coll),
                             .describe = describe,
                             .call = &coll->args.call,
                             .number = coll->number,
                             .timeout = team->timeout}};
    wn_isolate(wait_isolated, &waiter);
    wn_coll_finalize(coll);
    return coll->status;
}
