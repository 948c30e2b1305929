#include "pmpi/offload.h"

#include "base/loaded.h"
#include "pmpi/refuse.h"
#include "pmpi/wait.h"

/* A rank's own error has been logged where it was found. */
static int refuse(MPI_Comm handle, wn_status_t status, const wn_summary_t *abort)
{
    if (status == WN_ERR_MISMATCH) {
        return wn_refuse_mismatch(handle, &abort->least, &abort->greatest);
    }
    if (status == WN_ERR_PEER) {
        return wn_refuse_for_peer(handle, abort->ballot.objector, (wn_status_t)abort->ballot.value);
    }
    return wn_raise_status(handle, status);
}

wn_offload_verdict_t wn_offload(const wn_runtime_t *runtime, wn_comm_t *comm, const wn_call_t *call,
                                bool is_small, int *error)
{
    wn_coll_args_t args = {.call = *call,
                           .is_small = is_small,
                           .lossless = runtime->settings.lossless,
                           .defers = wn_hybrid_prefers_mpi(&comm->hybrid, call),
                           .must_defer = wn_loaded_runtimes() & WN_LOADED_OTHER_GPU};
    wn_coll_t coll;

    args.call.drop_limit = is_small ? 0 : wn_type_floor(call->type, runtime->settings.threshold);
    wn_coll_init(&comm->team, &args, &coll);
    wn_coll_post(&coll);

    wn_status_t status = wn_mpi_wait_coll(&coll, comm->handle, call, !is_small);
    *error = status == WN_OK ? MPI_SUCCESS : refuse(comm->handle, status, &coll.outcome.abort);

    wn_offload_verdict_t verdict = status != WN_OK || !coll.outcome.is_deferred ? WN_OFFLOAD_DONE
                                   : coll.outcome.was_forced_to_defer ? WN_OFFLOAD_OTHER_GPU
                                                                      : WN_OFFLOAD_DENSE;
    wn_coll_finalize(&coll);
    return verdict;
}
