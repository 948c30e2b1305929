#include "pmpi/wait.h"

#include "pmpi/diag/stall.h"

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
static void progress_mpi(wn_waiter_t *waiter, uint64_t idle_time)
{
    wn_mpi_waiter_t *self = (wn_mpi_waiter_t *)waiter;
    int is_done;

    if (idle_time < PROGRESS_MPI_AFTER) {
        return;
    }
    if (self->dummy == MPI_REQUEST_NULL) {
        PMPI_Grequest_start(dummy_query, dummy_free, dummy_cancel, NULL, &self->dummy);
    }
    PMPI_Test(&self->dummy, &is_done, MPI_STATUS_IGNORE);
}

wn_mpi_waiter_t wn_mpi_waiter(wn_status_t (*test)(wn_waiter_t *waiter, wn_activity_t *activity))
{
    return (wn_mpi_waiter_t){{.test = test, .on_idle = progress_mpi}, MPI_REQUEST_NULL};
}

wn_status_t wn_mpi_wait(wn_mpi_waiter_t *waiter)
{
    wn_status_t status = wn_wait(&waiter->super);

    if (waiter->dummy != MPI_REQUEST_NULL) {
        PMPI_Grequest_complete(waiter->dummy);
        PMPI_Request_free(&waiter->dummy);
    }
    return status;
}

typedef struct {
    wn_mpi_waiter_t super;
    wn_coll_t *coll;
    wn_stall_t stall;
} coll_waiter_t;

static wn_status_t coll_test(wn_waiter_t *waiter, wn_activity_t *activity)
{
    wn_coll_t *coll = ((coll_waiter_t *)waiter)->coll;

    *activity = wn_team_progress(coll->team);
    waiter->is_crowded = coll->team->is_crowded;
    return coll->status;
}

static void coll_on_idle(wn_waiter_t *waiter, uint64_t idle_time)
{
    coll_waiter_t *self = (coll_waiter_t *)waiter;

    progress_mpi(waiter, idle_time);
    if (wn_coll_may_stall(self->coll) && wn_stall_check(&self->stall, idle_time)) {
        wn_team_time_out(self->coll->team);
    }
}

wn_status_t wn_mpi_wait_coll(wn_coll_t *coll, MPI_Comm handle, const wn_call_t *call)
{
    coll_waiter_t waiter = {
        wn_mpi_waiter(coll_test), coll, {.team = coll->team, .handle = handle, .call = call}};

    waiter.super.super.on_idle = coll_on_idle;
    return wn_mpi_wait(&waiter.super);
}
