#include "pmpi/offload.h"

#include "pmpi/wait.h"

#include <inttypes.h>

static int refuse_mismatch(MPI_Comm handle, const wn_summary_t *summary)
{
    const wn_signature_t *a = &summary->least;
    const wn_signature_t *b = &summary->greatest;

    wn_error("the ranks of an MPI_Allreduce disagree: rank %d has %" PRIu64 " values of %s, and "
             "rank %d has %" PRIu64 " of %s",
             a->rank, a->count, wn_type_name(a->type), b->rank, b->count, wn_type_name(b->type));
    return wn_raise(handle, a->type != b->type ? MPI_ERR_TYPE : MPI_ERR_COUNT);
}

/* A rank's own error has been logged where it was found. */
static int refuse(MPI_Comm handle, wn_status_t status, const wn_outcome_t *outcome)
{
    if (status == WN_ERR_MISMATCH) {
        return refuse_mismatch(handle, &outcome->abort);
    }
    if (status == WN_ERR_PEER) {
        wn_error("rank %d gave up on an MPI_Allreduce: %s", outcome->abort.ballot.objector,
                 wn_status_string((wn_status_t)outcome->abort.ballot.value));
    }
    return wn_raise_status(handle, status);
}

int wn_offload(const wn_runtime_t *runtime, wn_comm_t *comm, const wn_call_t *call, bool defers,
               bool *is_deferred)
{
    wn_coll_args_t args = {.call = *call, .lossless = runtime->settings.lossless, .defers = defers};
    wn_coll_t coll;

    args.call.drop_limit = wn_type_floor(call->type, runtime->settings.threshold);
    wn_coll_init(&comm->team, &args, &coll);
    wn_coll_post(&coll);

    wn_status_t status = wn_mpi_wait_coll(&coll, comm->handle, call);
    int error = status == WN_OK ? MPI_SUCCESS : refuse(comm->handle, status, &coll.outcome);
    *is_deferred = coll.outcome.is_deferred;
    wn_coll_finalize(&coll);
    return error;
}
