#include "pmpi/local/comm.h"

#include "base/trace.h"
#include "pmpi/attribute.h"
#include "pmpi/local/host.h"
#include "pmpi/wait.h"

#include <stdlib.h>

static atomic_uint_least64_t generation = 1; /* rises whenever a handle may come to mean another */

static void on_delete(void *team)
{
    generation++;
    if (team != NULL && wn_mpi_host != NULL) {
        wn_local_team_destroy(team);
    }
}

static wn_attribute_t attribute = WN_ATTRIBUTE_INIT(on_delete);

/* After a timeout the allgather goes on, so that late ranks can finish it and learn of that. */
static wn_status_t gather_addresses(const wn_stall_t *stall, const wn_local_address_t *own,
                                    wn_local_address_t *all)
{
    MPI_Request request;

    if (PMPI_Iallgather(own, sizeof *own, MPI_BYTE, all, sizeof *own, MPI_BYTE,
                        wn_stall_comm(stall), &request) != MPI_SUCCESS) {
        return WN_ERR_MPI;
    }
    return wn_mpi_wait_request(&request, stall, wn_mpi_host->is_crowded);
}

static void report_set_up(const wn_runtime_t *runtime, const wn_local_team_t *team, bool has_failed)
{
    static atomic_bool has_warned;

    if (has_failed && runtime->settings.fallback != WN_FALLBACK_SILENT &&
        !atomic_exchange(&has_warned, true)) {
        wn_warn("no shared memory for another communicator, so its small sums are passed on");
    }
    if (team != NULL && team->rank == 0) {
        wn_info("ready: ranks %d, hosts 1, tiers %d, kernels %s%s; transport shared memory; plan "
                "default; algorithm eager exchange up to %zu bytes, then %s",
                team->ranks, team->plan->levels, runtime->codec->name,
                wn_mpi_host->is_crowded ? ", crowded" : "", team->eager_bytes,
                team->ranks == 2 ? "direct exchange" : "reduce-scatter and allgather");
    }
}

static wn_local_team_t *comm_set_up(const wn_runtime_t *runtime, const wn_stall_t *stall)
{
    /* A rank without memory must still take part, to tell the others that it has failed. */
    static wn_local_address_t ignored[WN_LOCAL_RANKS_MAX];
    static const wn_local_address_t nowhere;
    uint64_t started = wn_trace_is_on() ? wn_now() : 0;
    int rank, ranks;

    PMPI_Comm_rank(wn_stall_comm(stall), &rank);
    PMPI_Comm_size(wn_stall_comm(stall), &ranks);

    wn_local_address_t *all = malloc((ranks + 1) * sizeof *all); /* and our own, after them */
    wn_local_team_t *team =
        all != NULL ? wn_local_team_create(&wn_mpi_host->shared, rank, ranks, &all[ranks]) : NULL;
    bool has_failed = team == NULL;
    wn_status_t status = all != NULL ? gather_addresses(stall, &all[ranks], all)
                                     : gather_addresses(stall, &nowhere, ignored);

    if (team != NULL && status != WN_OK) {
        wn_local_team_time_out(team);
    } else if (team != NULL && !wn_local_team_connect(team, all)) {
        wn_local_team_destroy(team);
        team = NULL;
    }
    if (status == WN_OK) {
        free(all);
        report_set_up(runtime, team, has_failed);
    }
    if (wn_trace_is_on()) {
        wn_trace("set-up", started, wn_now(), "{si}", "ranks", ranks);
    }
    return team; /* NOLINT(clang-analyzer-unix.Malloc): after a timeout the MPI still uses @all */
}

static __attribute__((noinline)) wn_local_team_t *comm_look_up(const wn_runtime_t *runtime,
                                                               MPI_Comm handle,
                                                               const wn_call_t *first,
                                                               bool may_time_out)
{
    wn_local_team_t *team = NULL;

    if (handle == MPI_COMM_NULL || wn_attribute_get(&attribute, handle, (void *)&team)) {
        return team;
    }
    if (wn_mpi_host_holds(handle)) {
        wn_stall_t stall = wn_mpi_stall((wn_stall_t){.ops = &wn_stall_in_mpi,
                                                     .settings = &runtime->settings,
                                                     .call = first,
                                                     .number = 1},
                                        handle, may_time_out);

        team = comm_set_up(runtime, &stall);
    }
    wn_attribute_set(&attribute, handle, team);
    return team;
}

wn_local_team_t *wn_local_comm_get(const wn_runtime_t *runtime, MPI_Comm handle,
                                   const wn_call_t *first, bool may_time_out)
{
    /* Looking up the attribute would be a large part of a small sum's time. But a delete callback
     * may sum on a communicator that has already lost our attribute, and nothing then tells us when
     * the handle is reused. So only a long run of sums is trusted to be on a living one. */
    enum { TRUSTED_AFTER = 1000 };
    static _Thread_local struct {
        MPI_Comm handle;
        wn_local_team_t *team;
        uint64_t generation;
        unsigned sums;
    } latest;
    uint64_t now = atomic_load_explicit(&generation, memory_order_acquire);
    bool is_same = latest.handle == handle && latest.generation == now;

    if (WN_UNLIKELY(!is_same || latest.sums < TRUSTED_AFTER)) {
        latest.team = comm_look_up(runtime, handle, first, may_time_out);
        latest.handle = handle;
        latest.generation = now;
        latest.sums = is_same ? latest.sums + 1 : 0;
    }
    return latest.team;
}
