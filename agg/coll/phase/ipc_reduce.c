/* Adds the buffers of a host's ranks on their GPUs, as agg/mem/gpu/ipc_reduce.h describes. The
 * ranks vote after each part, so that none overwrites its arena while another still reads it. If
 * there are other groups, the sum phase then adds the groups' sums. */
#include "agg/coll/phase/phases.h"
#include "agg/core/exchange.h"

typedef enum { STEP_BEGIN, STEP_AWAIT_GPU, STEP_COUNT_VOTES } reduce_step_t;

static void reduce_finish(wn_coll_t *coll)
{
    const wn_ipc_reduce_t *reduce = &coll->team->ipc.reduce;
    const wn_job_totals_t *totals = &coll->ipc_run.totals;
    wn_outcome_t *outcome = &coll->outcome;

    outcome->used_ipc = true;
    coll->is_summed = !reduce->is_partial;
    if (reduce->members <= 1) {
        return;
    }
    coll->call.source = coll->call.target;
    coll->call.drop_limit = 0;
    outcome->live_bytes = totals->words * sizeof(uint32_t);
    outcome->dropped_bytes = totals->dropped * sizeof(uint32_t);

    /* What the local peers have read from our arena counts as sent. */
    outcome->bytes_sent +=
        totals->bytes * (reduce->members - 1) / (reduce->is_partial ? reduce->members : 1);
}

static wn_status_t reduce_await_gpu(wn_coll_t *coll)
{
    wn_device_t *device = coll->gpu->device;
    wn_status_t status = wn_gpu_context_test(coll->gpu);

    if (status != WN_OK) {
        return status;
    }

    bool has_fitted = wn_ipc_reduce_has_fitted(&coll->ipc_run);
    status = device->ops->test(device, 0); /* that has read the GPU's totals, which can fail too */
    if (status != WN_OK) {
        return status;
    }
    coll->step = STEP_COUNT_VOTES;
    return wn_exchange_vote(coll, wn_ballot(has_fitted ? 0 : WN_VOTE_IPC_OVERFLOW));
}

static bool reduce_is_needed(const wn_coll_t *coll)
{
    return !coll->is_summed && !(coll->decision & WN_VOTE_VETO_IPC) &&
           coll->team->ipc.mapped != NULL;
}

static wn_status_t reduce_progress(wn_coll_t *coll)
{
    wn_ipc_reduce_run_t *run = &coll->ipc_run;

    if (coll->step == STEP_BEGIN) {
        wn_ipc_reduce_begin(run, &coll->team->ipc.reduce, coll->gpu->device, &coll->call,
                            &coll->gpu->totals);
    } else if (coll->step == STEP_COUNT_VOTES &&
               !wn_ipc_reduce_advance(run, !(coll->votes.flags & WN_VOTE_IPC_OVERFLOW))) {
        reduce_finish(coll);
        return WN_OK;
    }
    if (coll->step != STEP_AWAIT_GPU) {
        wn_ipc_reduce_queue(run);
        coll->step = STEP_AWAIT_GPU;
    }
    return reduce_await_gpu(coll);
}

const wn_phase_t wn_phase_ipc_reduce = {
    .name = "IPC reduce", .is_needed = reduce_is_needed, .progress = reduce_progress};
