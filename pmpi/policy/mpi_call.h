/* A reduction as the program made it, in any language. */
#ifndef WN_PMPI_POLICY_MPI_CALL_H
#define WN_PMPI_POLICY_MPI_CALL_H

#include "agg/owner/api.h"
#include "base/settings/values.h"
#include "base/util.h"
#include "include/winnow_types.h"
#include "pmpi/policy/datatype.h"

typedef struct wn_mpi_call {
    const void *source; /* may be C's MPI_IN_PLACE */
    void *target;
    int64_t count; /* of the input; for a reduce-scatter, wn_layout_init() works it out */
    MPI_Datatype datatype;
    MPI_Op op;
    MPI_Comm comm;

    /* Makes the call on the real MPI, as the program would have. */
    int (*forward)(const struct wn_mpi_call *mpi_call);

    union {
        const winnow_blocks_t *blocks; /* of an allreduce; or NULL */
        int root;                      /* of a reduce */
        int64_t block_count;           /* of a reduce-scatter with equal blocks */
        const void *counts;            /* of one with unequal blocks */
        MPI_Request *request;          /* of a non-blocking allreduce */
    };
    const wn_recipients_t *recipients; /* NULL for an allreduce; see layout.h */
    void *scratch;                     /* for the block of a reduce-scatter in place; or NULL */
    wn_sum_kind_t kind;
    bool has_counts;
    bool is_large_count; /* it has come through a function whose name ends in _c */
    bool is_offloaded_when_small;
    bool is_staged; /* the buffers above have been replaced by copies */
} wn_mpi_call_t;

static inline size_t wn_mpi_call_bytes(const wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    return (size_t)mpi_call->count * element->size;
}

/* Whether the input lies in the receive buffer. Many MPIs let a program give that buffer twice. */
static inline bool wn_mpi_call_is_in_place(const wn_mpi_call_t *mpi_call)
{
    return mpi_call->source == MPI_IN_PLACE || mpi_call->source == mpi_call->target;
}

/* Returns the core's form of the call. A reduce-scatter in place leaves its block in the scratch
 * buffer, or without one where the input to it was. */
static inline wn_call_t wn_mpi_call_convert(const wn_mpi_call_t *mpi_call,
                                            const wn_datatype_t *element)
{
    wn_call_t call = {.type = element->type,
                      .count = (size_t)mpi_call->count * element->parts,
                      .source =
                          mpi_call->source == MPI_IN_PLACE ? mpi_call->target : mpi_call->source,
                      .target = mpi_call->target};

    if (WN_UNLIKELY(mpi_call->recipients != NULL)) {
        call.recipients = *mpi_call->recipients;
        if (!wn_mpi_call_is_in_place(mpi_call)) {
            wn_call_set_target(&call, mpi_call->target);
        } else if (mpi_call->scratch != NULL) {
            wn_call_set_target(&call, mpi_call->scratch);
        }
    } else if (mpi_call->kind == WN_SUM_ALLREDUCE && mpi_call->blocks != NULL) {
        call.hint = wn_api_hint(mpi_call->blocks, element->type);
    }
    return call;
}

#endif
