/* Maps the GPU arenas of our local peers through CUDA IPC, before the first IPC reduce. If any rank
 * cannot, it stops proposing IPC, so all go through host memory from now on. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"

#include <stdlib.h>

static wn_status_t ipc_give_up(wn_coll_t *coll, const char *cause)
{
    wn_info("adding through the host, not CUDA IPC: %s", cause);
    coll->team->ipc.unable = coll->gpu;
    return wn_fail(&coll->cause, WN_ERR_DEVICE, "%s", cause);
}

static wn_status_t ipc_share_arena(wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;
    wn_gpu_context_t *gpu = coll->gpu;

    coll->ipc_handles = calloc(team->params.ranks, sizeof *coll->ipc_handles);
    if (coll->ipc_handles == NULL) {
        return ipc_give_up(coll, "out of memory");
    }
    if (team->ipc.reduce.members > 1 && gpu->arena == NULL &&
        (gpu->arena = gpu->device->ops->share(gpu->device, sizeof *gpu->arena, &gpu->handle)) ==
            NULL) {
        return ipc_give_up(coll, gpu->device->cause.text);
    }
    coll->ipc_handles[team->params.rank] = gpu->handle;
    return WN_OK;
}

static wn_status_t ipc_gather_handles(wn_coll_t *coll)
{
    return wn_exchange_allgather(coll, coll->ipc_handles, sizeof *coll->ipc_handles);
}

static wn_status_t ipc_map_arenas(wn_coll_t *coll)
{
    wn_team_ipc_t *ipc = &coll->team->ipc;
    wn_ipc_reduce_t *reduce = &ipc->reduce;
    wn_device_t *device = coll->gpu->device;

    for (unsigned i = 0; i < reduce->members && reduce->members > 1; i++) {
        reduce->arenas[i] = i == reduce->position
                                ? coll->gpu->arena
                                : device->ops->map(device, &coll->ipc_handles[ipc->local_peers[i]]);
        if (reduce->arenas[i] == NULL) {
            return ipc_give_up(coll, device->cause.text);
        }
    }
    return WN_OK;
}

static bool ipc_map_is_needed(const wn_coll_t *coll)
{
    return !coll->is_summed &&
           (coll->decision & (WN_VOTE_VETO_IPC | WN_VOTE_IPC_UNMAPPED)) == WN_VOTE_IPC_UNMAPPED;
}

static wn_status_t ipc_map_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {NULL, ipc_share_arena},
        {ipc_gather_handles, ipc_map_arenas},
    };
    wn_status_t status = wn_steps_progress(coll, steps, WN_COUNT_OF(steps));

    coll->team->ipc.mapped =
        status == WN_OK && coll->votes.objector == WN_NO_RANK ? coll->gpu : NULL;
    return status;
}

static void ipc_map_cleanup(wn_coll_t *coll)
{
    free(coll->ipc_handles);
}

const wn_phase_t wn_phase_ipc_map = {.name = "map IPC",
                                     .is_needed = ipc_map_is_needed,
                                     .progress = ipc_map_progress,
                                     .cleanup = ipc_map_cleanup};
