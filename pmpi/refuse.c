#include "pmpi/refuse.h"

#include "pmpi/runtime.h"

#include <stdio.h>

int wn_refuse_mismatch(MPI_Comm handle, const wn_signature_t *a, const wn_signature_t *b)
{
    char first[32];
    char second[32];
    int error = a->type != b->type ? MPI_ERR_TYPE : MPI_ERR_COUNT;

    snprintf(first, sizeof first, "values of %s", wn_type_name(a->type));
    snprintf(second, sizeof second, "of %s", wn_type_name(b->type));
    wn_error("the ranks of %s disagree: rank %d has %s, and rank %d has %s",
             wn_shape_collective(a->shape | b->shape) == WN_ALLREDUCE ? "an MPI_Allreduce"
                                                                      : "a sum",
             a->rank, wn_shape_text(a->shape, first).text, b->rank,
             wn_shape_text(b->shape, second).text);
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
    wn_error("rank %d gave up on a sum: %s", culprit, wn_status_string(status));
    return wn_raise_status(handle, WN_ERR_PEER);
}
