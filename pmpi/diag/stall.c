#include "pmpi/diag/stall.h"

#include "pmpi/diag/straggler.h"

static void mpi_ask(const wn_stall_t *stall)
{
    wn_straggler_ask(wn_stall_comm(stall));
}

static void mpi_answer(const wn_stall_t *stall)
{
    wn_straggler_answer(wn_stall_comm(stall));
}

static size_t mpi_list_silent(const wn_stall_t *stall, int ranks[WN_STALL_RANKS])
{
    return wn_straggler_list_silent(wn_stall_comm(stall), ranks);
}

const wn_stall_ops_t wn_stall_in_mpi = {mpi_ask, mpi_answer, mpi_list_silent, NULL};

static void describe(const wn_stall_t *stall, wn_stall_group_t *group)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length;

    PMPI_Comm_rank(wn_stall_comm(stall), &group->rank);
    PMPI_Comm_size(wn_stall_comm(stall), &group->ranks);
    PMPI_Comm_get_name(wn_stall_comm(stall), name, &length);
    wn_cause_set(&group->name, "%s", name);
    for (size_t i = 0; i < WN_MIN(group->silent_count, WN_STALL_RANKS); i++) {
        int rank = wn_world_rank(wn_stall_comm(stall), group->silent[i]);

        group->silent_in_world[i] = rank != MPI_UNDEFINED ? rank : group->silent[i];
    }
}

wn_stall_t wn_mpi_stall(wn_stall_t stall, MPI_Comm handle, bool may_time_out)
{
    stall.describe = describe;
    stall.handle = (uintptr_t)handle;
    stall.timeout = may_time_out ? stall.settings->timeout * WN_SECOND : 0;
    return stall;
}
