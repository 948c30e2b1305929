#include "pmpi/refuse.h"

#include "pmpi/runtime.h"

#include <inttypes.h>

int wn_refuse_mismatch(MPI_Comm handle, const wn_signature_t *a, const wn_signature_t *b)
{
    wn_error("the ranks of an MPI_Allreduce disagree: rank %d has %" PRIu64 " values of %s, and "
             "rank %d has %" PRIu64 " of %s",
             a->rank, a->count, wn_type_name(a->type), b->rank, b->count, wn_type_name(b->type));
    return wn_raise(handle, a->type != b->type ? MPI_ERR_TYPE : MPI_ERR_COUNT);
}

int wn_refuse_for_peer(MPI_Comm handle, int culprit, wn_status_t status)
{
    wn_error("rank %d gave up on an MPI_Allreduce: %s", culprit, wn_status_string(status));
    return wn_raise_status(handle, WN_ERR_PEER);
}
