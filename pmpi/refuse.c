#include "pmpi/refuse.h"

#include "agg/owner/failure.h"
#include "pmpi/runtime.h"

int wn_refuse_mismatch(MPI_Comm handle, const wn_signature_t *a, const wn_signature_t *b)
{
    bool is_allreduce = wn_shape_collective(a->shape | b->shape) == WN_ALLREDUCE;
    int error = a->type != b->type ? MPI_ERR_TYPE : MPI_ERR_COUNT;

    wn_error("%s", wn_describe_mismatch(is_allreduce ? "an MPI_Allreduce" : "a sum", a, b).text);
    if (wn_shape_collective(a->shape) != wn_shape_collective(b->shape)) {
        error = MPI_ERR_OTHER;
    } else if (wn_shape_collective(a->shape) == WN_REDUCE &&
               wn_shape_detail(a->shape) != wn_shape_detail(b->shape)) {
        error = MPI_ERR_ROOT;
    }
    return wn_raise(handle, error);
}

int wn_refuse_for_peer(MPI_Comm handle, int culprit, wn_status_t status)
{
    wn_error("%s", wn_describe_peer_failure(culprit, status).text);
    return wn_raise_status(handle, WN_ERR_PEER);
}
