#include "pmpi/wait.h"

#include "base/isolate.h"

/* A shorter wait is not worth the cost of a request. */
#define PROGRESS_MPI_AFTER (50 * WN_MICROSECOND)

static int dummy_query(WN_UNUSED void *state, WN_UNUSED MPI_Status *status)
{
    return MPI_SUCCESS;
}

static int dummy_free(WN_UNUSED void *state)
{
    return MPI_SUCCESS;
}

static int dummy_cancel(WN_UNUSED void *state, WN_UNUSED int is_complete)
{
    return MPI_SUCCESS;
}

/* A generalised request needs no communicator, and so can match none of the program's messages. */
static void progress_mpi(wn_waiter_t *waiter)
{
    wn_mpi_waiter_t *self = (wn_mpi_waiter_t *)waiter;
    int is_done;

    if (self->dummy == MPI_REQUEST_NULL) {
        PMPI_Grequest_start(dummy_query, dummy_free, dummy_cancel, NULL, &self->dummy);
    }
    PMPI_Test(&self->dummy, &is_done, MPI_STATUS_IGNORE);
}

static void on_idle(wn_waiter_t *waiter, uint64_t idle_time)
{
    wn_mpi_waiter_t *self = (wn_mpi_waiter_t *)waiter;

    if (self->stall.ops != NULL && !self->has_timed_out) {
        self->has_timed_out = wn_stall_check(&self->stall, idle_time);
    }
}

wn_mpi_waiter_t wn_mpi_waiter(wn_status_t (*test)(wn_waiter_t *waiter, wn_activity_t *activity))
{
    return (wn_mpi_waiter_t){.super = {.test = test,
                                       .serve = progress_mpi,
                                       .serve_after = PROGRESS_MPI_AFTER,
                                       .on_idle = on_idle},
                             .dummy = MPI_REQUEST_NULL};
}

static void dummy_release(wn_mpi_waiter_t *waiter)
{
    if (waiter->dummy != MPI_REQUEST_NULL) {
        PMPI_Grequest_complete(waiter->dummy);
        PMPI_Request_free(&waiter->dummy);
    }
}

static void wait_isolated(void *argument)
{
    wn_mpi_waiter_t *waiter = argument;

    waiter->status = wn_wait(&waiter->super);
    dummy_release(waiter);
}

wn_status_t wn_mpi_wait(wn_mpi_waiter_t *waiter)
{
    wn_isolate(wait_isolated, waiter);
    return waiter->status;
}

typedef struct {
    wn_mpi_waiter_t super;
    MPI_Request *request;
} request_waiter_t;

static wn_status_t request_test(wn_waiter_t *waiter, wn_activity_t *activity)
{
    request_waiter_t *self = (request_waiter_t *)waiter;
    int is_done = 0;

    *activity = WN_ACTIVITY_NONE;
    if (PMPI_Test(self->request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        return WN_ERR_MPI;
    }
    return is_done ? WN_OK : self->super.has_timed_out ? WN_ERR_TIMEOUT : WN_IN_PROGRESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI_Test() writes it */
wn_status_t wn_mpi_wait_request(MPI_Request *request, const wn_stall_t *stall, bool is_crowded)
{
    request_waiter_t waiter = {wn_mpi_waiter(request_test), request};

    waiter.super.super.is_crowded = is_crowded;
    if (stall != NULL) {
        waiter.super.stall = *stall;
    }
    return wn_mpi_wait(&waiter.super);
}

void wn_mpi_progress(void)
{
    wn_mpi_waiter_t waiter = wn_mpi_waiter(NULL);

    progress_mpi(&waiter.super);
    dummy_release(&waiter);
}

static wn_status_t coll_test(wn_waiter_t *waiter, wn_activity_t *activity)
{
    return wn_wait_test_coll(waiter, ((wn_mpi_waiter_t *)waiter)->stall.subject, activity);
}

static void coll_on_idle(wn_waiter_t *waiter, uint64_t idle_time)
{
    wn_mpi_waiter_t *self = (wn_mpi_waiter_t *)waiter;
    wn_coll_t *coll = self->stall.subject;

    if (wn_coll_may_stall(coll) && wn_stall_check(&self->stall, idle_time)) {
        wn_team_time_out(coll->team);
    }
}

wn_status_t wn_mpi_wait_coll(wn_coll_t *coll, MPI_Comm handle, const wn_call_t *call,
                             bool may_time_out)
{
    wn_mpi_waiter_t waiter = wn_mpi_waiter(coll_test);
    wn_stall_ops_t ops = coll->team->is_ready ? wn_stall_in_coll : wn_stall_in_mpi;

    ops.dump = wn_stall_in_coll.dump;
    waiter.super.on_idle = coll_on_idle;
    waiter.stall = wn_mpi_stall((wn_stall_t){.ops = &ops,
                                             .subject = coll,
                                             .settings = wn_coll_settings(coll),
                                             .call = call,
                                             .number = WN_MAX(coll->number, 1)},
                                handle, may_time_out);
    return wn_mpi_wait(&waiter);
}
