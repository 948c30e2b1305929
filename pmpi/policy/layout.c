#include "pmpi/policy/layout.h"

#include <stdlib.h>

static wn_status_t layout_add_counts(wn_mpi_call_t *mpi_call, const wn_datatype_t *element,
                                     wn_recipients_t *recipients)
{
    size_t *ends = malloc(recipients->ranks * sizeof *ends);

    if ((recipients->ends = ends) == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    for (int rank = 0; rank < recipients->ranks; rank++) {
        int64_t count = mpi_call->is_large_count ? ((const int64_t *)mpi_call->counts)[rank]
                                                 : ((const int *)mpi_call->counts)[rank];

        if (count < 0 || count > WN_COUNT_MAX - mpi_call->count) {
            return WN_ERR_INVALID;
        }
        mpi_call->count += count;
        ends[rank] = wn_mpi_call_bytes(mpi_call, element);
    }
    return WN_OK;
}

static wn_status_t layout_find_blocks(wn_mpi_call_t *mpi_call, const wn_datatype_t *element,
                                      wn_recipients_t *recipients)
{
    if (mpi_call->kind == WN_SUM_REDUCE) {
        bool is_root = mpi_call->root == recipients->rank;

        recipients->collective = WN_REDUCE;
        recipients->root = mpi_call->root;
        return mpi_call->root < 0 || mpi_call->root >= recipients->ranks || mpi_call->count < 0 ||
                       mpi_call->count > WN_COUNT_MAX ||
                       (mpi_call->source == MPI_IN_PLACE && !is_root)
                   ? WN_ERR_INVALID
                   : WN_OK;
    }
    recipients->collective = WN_REDUCE_SCATTER;
    if (mpi_call->has_counts) {
        return mpi_call->counts != NULL ? layout_add_counts(mpi_call, element, recipients)
                                        : WN_ERR_INVALID;
    }
    if (mpi_call->block_count < 0 || mpi_call->block_count > WN_COUNT_MAX / recipients->ranks) {
        return WN_ERR_INVALID;
    }
    mpi_call->count = mpi_call->block_count * recipients->ranks;
    return WN_OK;
}

static bool is_buffer(const void *address)
{
    return address != NULL && address != MPI_IN_PLACE;
}

wn_status_t wn_layout_init(wn_mpi_call_t *mpi_call, const wn_datatype_t *element,
                           wn_recipients_t *recipients)
{
    *recipients = (wn_recipients_t){0};
    PMPI_Comm_rank(mpi_call->comm, &recipients->rank);
    PMPI_Comm_size(mpi_call->comm, &recipients->ranks);

    wn_status_t status = layout_find_blocks(mpi_call, element, recipients);
    if (status != WN_OK) {
        return status;
    }
    mpi_call->recipients = recipients;

    wn_call_t call = wn_mpi_call_convert(mpi_call, element);
    wn_range_t block = wn_call_block(&call);
    return (call.count == 0 || is_buffer(call.source)) &&
                   (block.start == block.end || is_buffer(mpi_call->target))
               ? WN_OK
               : WN_ERR_INVALID;
}

void wn_layout_cleanup(wn_recipients_t *recipients)
{
    free((void *)recipients->ends);
}
