#include "team/progress.h"

#include "agg/core/wait.h"
#include "agg/owner/stall.h"
#include "base/isolate.h"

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

static bool is_overdue(coll_waiter_t *self, uint64_t idle_time)
{
    if (self->coll->args.is_last) {
        return !wn_team_has_data_in_flight(self->team);
    }
    return self->team->is_closing ? idle_time >= WN_TEAM_LINGER
                                  : wn_stall_check(&self->stall, idle_time);
}

static void waiter_on_idle(wn_waiter_t *waiter, uint64_t idle_time)
{
    coll_waiter_t *self = (coll_waiter_t *)waiter;
    wn_team_t *core = &self->team->core;

    if (core->is_ready && is_overdue(self, idle_time)) {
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

    coll_waiter_t waiter = {{.test = waiter_test, .on_idle = waiter_on_idle},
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
    team->active_at = wn_now();
    return coll->status;
}
