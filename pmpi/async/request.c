#include "pmpi/async/request.h"

#include "base/util.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>

static int on_query(void *state, MPI_Status *status)
{
    PMPI_Status_set_elements(status, MPI_BYTE, 0);
    PMPI_Status_set_cancelled(status, 0);
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    return status->MPI_ERROR = ((const wn_request_t *)state)->error;
}

static int on_free(void *state)
{
    free(state);
    return MPI_SUCCESS;
}

/* MPI lets nobody cancel a collective. */
static int on_cancel(WN_UNUSED void *state, WN_UNUSED int is_complete)
{
    return MPI_SUCCESS;
}

/* A rank is often bound to one core, where a wait that spins in the MPI would take half the time of
 * our thread. So the MPI calls this while it polls. */
static int make_way(void)
{
    if (wn_executors_are_busy() && !wn_executor_is_current()) {
        sched_yield();
    }
    return 0;
}

static int on_poll(WN_UNUSED void *state, WN_UNUSED MPI_Status *status)
{
    return make_way();
}

static int on_wait(WN_UNUSED int count, WN_UNUSED void **states, WN_UNUSED double timeout,
                   WN_UNUSED MPI_Status *status)
{
    return make_way();
}

/* MPICH's extension, or NULL. Without it, MPICH 5.0's MPI_Waitall can fail an assertion. */
static int (*start_polled)(MPI_Grequest_query_function *, MPI_Grequest_free_function *,
                           MPI_Grequest_cancel_function *, __typeof__(on_poll) *,
                           __typeof__(on_wait) *, void *state, MPI_Request *);

/* Each MPI has its own way to call us, and either may lie behind the standard ABI. */
void wn_requests_open(void)
{
    int (*add_callback)(int (*)(void)) = dlsym(RTLD_DEFAULT, "opal_progress_register");

    if (add_callback != NULL) {
        add_callback(make_way);
    } else {
        start_polled = dlsym(RTLD_DEFAULT, "MPIX_Grequest_start");
    }
}

int wn_request_start(wn_request_t *request)
{
    return start_polled != NULL
               ? start_polled(on_query, on_free, on_cancel, on_poll, on_wait, request,
                              &request->handle)
               : PMPI_Grequest_start(on_query, on_free, on_cancel, request, &request->handle);
}

void wn_request_complete(wn_request_t *request, int error)
{
    request->error = error;
    PMPI_Grequest_complete(request->handle);
}
