#include "pmpi/collect.h"

#include "pmpi/wait.h"

#include <stdlib.h>

/* Waits for a collective that started with @error. */
static wn_status_t collect_try(wn_collect_t *collect, int error, MPI_Request *request)
{
    wn_stall_t stall = wn_stall_begin(collect->occasion, NULL);
    wn_wait_t wait = wn_wait_begin(false);
    bool is_over = false;

    for (int is_done = 0; error == MPI_SUCCESS && !is_done && !is_over;) {
        if (collect->net != NULL) {
            wn_net_progress(collect->net);
        }
        error = PMPI_Test(request, &is_done, MPI_STATUS_IGNORE);

        uint64_t now = wn_wait_idle(&wait);
        is_over = !is_done && wn_stall_check(&stall, now - wait.idle_since);
    }
    wn_wait_end(&wait);
    if (error != MPI_SUCCESS) {
        return wn_fail(&collect->cause, WN_ERR_MPI, "a collective gave MPI error %d", error);
    }
    return is_over ? WN_ERR_TIMEOUT : WN_OK;
}

static wn_status_t collect_await(wn_collect_t *collect, int error, MPI_Request *request)
{
    wn_status_t status = collect_try(collect, error, request);

    if (status == WN_ERR_TIMEOUT) {
        wn_error("aborting, as the ranks could not get back in step");
        PMPI_Abort(collect->occasion->handle, EXIT_FAILURE);
    }
    return status;
}

wn_status_t wn_collect_meet(wn_collect_t *collect)
{
    MPI_Request request;
    int error = PMPI_Ibarrier(collect->occasion->handle, &request);

    return collect_try(collect, error, &request);
}

/* MPI lets nobody free a collective's request. */
void wn_collect_leave_max(wn_collect_t *collect, const void *values, void *scratch, size_t count)
{
    MPI_Request request;

    PMPI_Iallreduce(values, scratch, (int)count, MPI_INT64_T, MPI_MAX, collect->occasion->handle,
                    &request);
}

wn_status_t wn_collect_max(wn_collect_t *collect, void *values, size_t count)
{
    MPI_Request request;
    int error = PMPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX,
                                collect->occasion->handle, &request);

    return collect_await(collect, error, &request);
}

int wn_collect_vote(wn_collect_t *collect, bool is_well, void *values, size_t count)
{
    int64_t *failed = values;
    int rank, ranks;

    PMPI_Comm_rank(collect->occasion->handle, &rank);
    PMPI_Comm_size(collect->occasion->handle, &ranks);
    *failed = is_well ? 0 : ranks - rank;
    if (wn_collect_max(collect, values, count) != WN_OK) {
        return rank;
    }
    return *failed == 0 ? -1 : ranks - (int)*failed;
}

wn_status_t wn_collect_all(wn_collect_t *collect, void *table, size_t size)
{
    MPI_Request request;
    int error = PMPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table, (int)size, MPI_BYTE,
                                collect->occasion->handle, &request);

    return collect_await(collect, error, &request);
}

wn_status_t wn_collect_at_first(wn_collect_t *collect, const void *row, void *table, size_t size)
{
    MPI_Request request;
    int error = PMPI_Igather(row, (int)size, MPI_BYTE, table, (int)size, MPI_BYTE, 0,
                             collect->occasion->handle, &request);

    return collect_await(collect, error, &request);
}

wn_status_t wn_collect_from_first(wn_collect_t *collect, void *bytes, size_t size)
{
    MPI_Request request;
    int error = PMPI_Ibcast(bytes, (int)size, MPI_BYTE, 0, collect->occasion->handle, &request);

    return collect_await(collect, error, &request);
}
