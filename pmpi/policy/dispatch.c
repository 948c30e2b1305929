#include "pmpi/policy/dispatch.h"

#include "pmpi/local/host.h"
#include "pmpi/local/offload.h"
#include "pmpi/offload.h"
#include "pmpi/policy/horovod.h"
#include "pmpi/policy/pass_on.h"

#include <errno.h>
#include <stdlib.h>

static bool is_small(const wn_mpi_call_t *mpi_call, const wn_datatype_t *element, size_t min_bytes)
{
    return wn_mpi_call_bytes(mpi_call, element) < min_bytes && !mpi_call->is_offloaded_when_small;
}

/* A reduce-scatter in place must leave its block at the start of the buffer. */
static int finish_offload(const wn_runtime_t *runtime, const wn_mpi_call_t *mpi_call,
                          const wn_datatype_t *element, int error)
{
    if (WN_LIKELY(mpi_call->kind != WN_SUM_REDUCE_SCATTER) || error != MPI_SUCCESS ||
        !wn_mpi_call_is_in_place(mpi_call)) {
        return error;
    }

    wn_call_t call = wn_mpi_call_convert(mpi_call, element);
    wn_range_t block = wn_call_block(&call);
    wn_status_t status =
        wn_move_block(runtime, mpi_call->target, wn_call_result(&call), block.end - block.start);
    return status == WN_OK ? MPI_SUCCESS : wn_raise_status(mpi_call->comm, status);
}

static int offload(const wn_runtime_t *runtime, wn_comm_t *comm, wn_mpi_call_t *mpi_call,
                   const wn_datatype_t *element, const wn_call_t *call)
{
    int error;
    wn_offload_verdict_t verdict =
        wn_offload(runtime, comm, call, is_small(mpi_call, element, runtime->large_bytes), &error);

    if (verdict == WN_OFFLOAD_OTHER_GPU) {
        return wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_GPU_RUNTIME);
    }
    if (verdict == WN_OFFLOAD_DENSE) {
        error = wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_DENSE);
    }
    if (error == MPI_SUCCESS) {
        wn_hybrid_note_result(&comm->hybrid, call);
    }
    return verdict == WN_OFFLOAD_DONE ? finish_offload(runtime, mpi_call, element, error) : error;
}

/* For a sum that does not go through shared memory. */
static __attribute__((noinline)) int dispatch_to_network(const wn_runtime_t *runtime,
                                                         wn_mpi_call_t *mpi_call,
                                                         const wn_datatype_t *element)
{
    bool is_large = !is_small(mpi_call, element, runtime->large_bytes);
    wn_counter_t reason;
    wn_call_t call = wn_mpi_call_convert(mpi_call, element);
    wn_comm_t *comm = wn_comm_get(runtime, mpi_call->comm, &call, is_large, &reason);

    /* Small sums go on in the real MPI if set-up has failed, whatever WINNOW_FALLBACK says. */
    if (!is_large && (comm == NULL || comm->has_timed_out)) {
        return wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_SMALL);
    }
    if (comm == NULL) {
        bool is_eligible = element != &wn_horovod_half || wn_horovod_is_sum(mpi_call->op);

        return reason == WN_PASSED_FALLBACK && is_eligible &&
                       runtime->settings.fallback == WN_FALLBACK_ERROR
                   ? wn_raise(mpi_call->comm, MPI_ERR_OTHER)
                   : wn_pass_on_sum(runtime, mpi_call, element, reason);
    }
    if (WN_UNLIKELY(comm->has_timed_out)) {
        wn_error("cannot offload a sum: this communicator's first one timed out");
        return wn_raise_status(mpi_call->comm, WN_ERR_TIMEOUT);
    }
    if (element == &wn_horovod_half &&
        !((comm->team.common_features & WN_FEATURE_HOROVOD) && wn_horovod_is_sum(mpi_call->op))) {
        return wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_OP);
    }
    if (is_small(mpi_call, element, comm->min_bytes)) {
        return wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_SMALL);
    }

    return offload(runtime, comm, mpi_call, element, &call);
}

static wn_local_verdict_t try_shared_memory(const wn_runtime_t *runtime,
                                            const wn_mpi_call_t *mpi_call,
                                            const wn_datatype_t *element, int *error)
{
    bool is_user_op = element == &wn_horovod_half;
    bool is_large = !is_small(mpi_call, element, runtime->one_host_large_bytes);

    /* A small call with a user op gets this far only on the ranks that know the op. */
    if (wn_mpi_host == NULL ||
        (!is_large && (is_user_op || runtime->settings.min_bytes != WN_SIZE_AUTO))) {
        return WN_LOCAL_ABSENT;
    }
    return wn_local_offload(
        runtime,
        &(wn_local_request_t){wn_mpi_call_convert(mpi_call, element), mpi_call->comm,
                              is_user_op && !wn_horovod_is_sum(mpi_call->op), is_large},
        error);
}

int wn_dispatch(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    size_t min_bytes = element == &wn_horovod_half ? runtime->large_bytes : runtime->min_bytes;
    int error;
    int own_errno = errno;
    wn_local_verdict_t verdict = try_shared_memory(runtime, mpi_call, element, &error);

    errno = own_errno;
    switch (verdict) {
    case WN_LOCAL_DONE:
        return finish_offload(runtime, mpi_call, element, error);
    case WN_LOCAL_OTHER_OP:
        return wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_OP);
    case WN_LOCAL_OTHER_GPU:
        return wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_GPU_RUNTIME);
    case WN_LOCAL_DECLINED:
        min_bytes = runtime->one_host_large_bytes;
        break;
    case WN_LOCAL_ABSENT:
        break;
    }
    if (is_small(mpi_call, element, min_bytes)) {
        return wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_SMALL);
    }
    error = dispatch_to_network(runtime, mpi_call, element);
    errno = own_errno;
    return error;
}

/* The core cannot sum from one kind of memory into a shorter buffer of another, and a GPU cannot
 * move a block over itself. */
static bool needs_host_copy(const wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    wn_call_t call = wn_mpi_call_convert(mpi_call, element);
    wn_range_t block = wn_call_block(&call);

    if (mpi_call->kind != WN_SUM_REDUCE_SCATTER || !wn_call_is_on_gpu(&call)) {
        return false;
    }
    if (wn_mpi_call_is_in_place(mpi_call)) {
        return block.start > 0 && block.start < block.end - block.start;
    }

    wn_location_t source = wn_cuda_locate(call.source);
    wn_location_t target = wn_cuda_locate(wn_call_result(&call));
    return !wn_locations_are_same(&source, &target);
}

/* Programs count on a reduce-scatter in place to change only the start of their buffer, though MPI
 * does not promise that. The start holds input until the sum ends, so the block waits elsewhere.
 * Returns NULL if there is no need or no memory, or on a GPU. */
static void *allocate_scratch(const wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    wn_call_t call = wn_mpi_call_convert(mpi_call, element);
    wn_range_t block = wn_call_block(&call);

    return wn_mpi_call_is_in_place(mpi_call) && block.start > 0 && block.end > block.start &&
                   !wn_call_is_on_gpu(&call)
               ? malloc(block.end - block.start)
               : NULL;
}

int wn_dispatch_with_layout(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                            const wn_datatype_t *element)
{
    wn_host_copy_t stage;
    int error;

    if (!needs_host_copy(mpi_call, element)) {
        mpi_call->scratch = allocate_scratch(mpi_call, element);
        error = wn_dispatch(runtime, mpi_call, element);
        free(mpi_call->scratch);
        return error;
    }

    error = wn_host_copy_in(&stage, runtime, mpi_call, element);
    return wn_host_copy_out(&stage, mpi_call,
                            error == MPI_SUCCESS ? wn_dispatch(runtime, mpi_call, element) : error);
}
