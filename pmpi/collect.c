#include "pmpi/collect.h"

#include "pmpi/stall.h"
#include "pmpi/wait.h"

/* Waits for a collective that started with @error. */
static wn_status_t collect_await(wn_collect_t *collect, int error, MPI_Request *request)
{
    const wn_settings_t *settings = &wn_runtime_get(collect->handle)->settings;
    wn_stall_t stall = wn_stall_begin(settings);
    wn_wait_t wait = wn_wait_begin(false);

    for (int is_done = 0; error == MPI_SUCCESS && !is_done;) {
        if (collect->net != NULL) {
            wn_net_progress(collect->net);
        }
        error = PMPI_Test(request, &is_done, MPI_STATUS_IGNORE);

        uint64_t now = wn_wait_idle(&wait);
        wn_stall_check_collective(&stall, settings, collect->handle,
                                  is_done ? 0 : now - wait.idle_since);
    }
    wn_wait_end(&wait);
    return error == MPI_SUCCESS
               ? WN_OK
               : wn_fail(&collect->cause, WN_ERR_MPI, "a collective gave MPI error %d", error);
}

wn_status_t wn_collect_max(wn_collect_t *collect, void *values, size_t count)
{
    MPI_Request request;
    int error = PMPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX,
                                collect->handle, &request);

    return collect_await(collect, error, &request);
}

wn_status_t wn_collect_all(wn_collect_t *collect, void *table, size_t size)
{
    MPI_Request request;
    int error = PMPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table, (int)size, MPI_BYTE,
                                collect->handle, &request);

    return collect_await(collect, error, &request);
}

wn_status_t wn_collect_at_first(wn_collect_t *collect, const void *row, void *table, size_t size)
{
    MPI_Request request;
    int error = PMPI_Igather(row, (int)size, MPI_BYTE, table, (int)size, MPI_BYTE, 0,
                             collect->handle, &request);

    return collect_await(collect, error, &request);
}

wn_status_t wn_collect_from_first(wn_collect_t *collect, void *bytes, size_t size)
{
    MPI_Request request;
    int error = PMPI_Ibcast(bytes, (int)size, MPI_BYTE, 0, collect->handle, &request);

    return collect_await(collect, error, &request);
}

int wn_await_greetings(wn_net_t *net, wn_channel_t *channel, bool is_crowded, uint64_t timeout)
{
    uint64_t deadline = wn_now() + timeout;
    wn_wait_t wait = wn_wait_begin(is_crowded);
    int silent;

    while ((silent = wn_channel_find_silent(channel)) >= 0 && wn_net_progress(net) == WN_OK &&
           wn_wait_idle(&wait) < deadline) {
    }
    wn_wait_end(&wait);
    return silent;
}
