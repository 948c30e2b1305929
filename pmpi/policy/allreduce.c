#include "pmpi/policy/allreduce.h"

#include "base/loaded.h"
#include "base/trace.h"
#include "cuda/load.h"
#include "pmpi/diag/observe.h"
#include "pmpi/local/host.h"
#include "pmpi/local/offload.h"
#include "pmpi/offload.h"
#include "pmpi/policy/horovod.h"
#include "pmpi/policy/host_copy.h"

#include <errno.h>

static __attribute__((noinline)) int forward_traced(const wn_mpi_call_t *mpi_call,
                                                    wn_counter_t reason)
{
    uint64_t start = wn_now();
    int error = mpi_call->forward(mpi_call);

    wn_trace("passed on", start, wn_now(), "{ss sI}", "reason", wn_reason_name(reason), "count",
             mpi_call->count);
    return error;
}

static int pass_on(const wn_mpi_call_t *mpi_call, wn_counter_t reason)
{
    wn_counter_add(reason, 1);
    return wn_trace_is_on() ? forward_traced(mpi_call, reason) : mpi_call->forward(mpi_call);
}

/* The real MPI names what is wrong with these better than we could.
 *
 * A send buffer that is also the receive buffer is deliberately not among them, and counts as in
 * place. Many MPIs let it through, and if one rank alone passed it on, the others would hang. */
static bool is_erroneous(const wn_mpi_call_t *mpi_call)
{
    return mpi_call->count < 0 || mpi_call->count > WN_COUNT_MAX ||
           mpi_call->target == MPI_IN_PLACE ||
           (mpi_call->count > 0 && (mpi_call->source == NULL || mpi_call->target == NULL));
}

static __attribute__((noinline)) int pass_on_staged(const wn_runtime_t *runtime,
                                                    wn_mpi_call_t *mpi_call, size_t bytes,
                                                    wn_counter_t reason)
{
    wn_host_copy_t stage;
    int error = wn_host_copy_in(&stage, runtime, mpi_call, bytes);

    return wn_host_copy_out(&stage, mpi_call,
                            error == MPI_SUCCESS ? pass_on(mpi_call, reason) : error);
}

/* A program that has Winnow may sum device buffers of any size, whatever its MPI can do. */
static int pass_on_sum(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                       const wn_datatype_t *element, wn_counter_t reason)
{
    return wn_cuda_is_loaded() && !wn_mpi_knows_cuda()
               ? pass_on_staged(runtime, mpi_call, mpi_call->count * element->size, reason)
               : pass_on(mpi_call, reason);
}

static bool is_small(const wn_mpi_call_t *mpi_call, const wn_datatype_t *element, size_t min_bytes)
{
    return (size_t)mpi_call->count * element->size < min_bytes &&
           !mpi_call->is_offloaded_when_small;
}

static wn_call_t call_of(const wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    wn_call_t call = {.type = element->type,
                      .count = (size_t)mpi_call->count * element->parts,
                      .source =
                          mpi_call->source == MPI_IN_PLACE ? mpi_call->target : mpi_call->source,
                      .target = mpi_call->target};

    if (mpi_call->blocks != NULL) {
        call.hint.bitmap = mpi_call->blocks->bitmap;
        call.hint.block_bytes = mpi_call->blocks->block_size * element->size;
    }
    return call;
}

static int observe_on_host(const wn_runtime_t *runtime, const wn_mpi_call_t *mpi_call,
                           const wn_datatype_t *element)
{
    wn_call_t call = call_of(mpi_call, element);
    wn_observation_t observation;

    if (!wn_comm_is_worth_serving(runtime, mpi_call->comm)) {
        return pass_on(mpi_call, WN_PASSED_COMMUNICATOR);
    }
    wn_observe_input(runtime, &call, is_small(mpi_call, element, runtime->min_bytes), &observation);

    int error = pass_on(mpi_call, WN_PASSED_OBSERVED);
    if (error == MPI_SUCCESS) {
        wn_observe_result(runtime, &call, mpi_call->comm, &observation);
    }
    return error;
}

static int observe(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                   const wn_datatype_t *element)
{
    wn_host_copy_t stage;

    if (wn_loaded_runtimes() & WN_LOADED_OTHER_GPU) {
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_GPU_RUNTIME);
    }
    if (!wn_cuda_is_loaded()) {
        return observe_on_host(runtime, mpi_call, element);
    }

    int error = wn_host_copy_in(&stage, runtime, mpi_call, mpi_call->count * element->size);
    return wn_host_copy_out(&stage, mpi_call,
                            error == MPI_SUCCESS ? observe_on_host(runtime, mpi_call, element)
                                                 : error);
}

static int offload(const wn_runtime_t *runtime, wn_comm_t *comm, wn_mpi_call_t *mpi_call,
                   const wn_datatype_t *element, const wn_call_t *call)
{
    int error;
    wn_offload_verdict_t verdict =
        wn_offload(runtime, comm, call, is_small(mpi_call, element, runtime->large_bytes), &error);

    if (verdict == WN_OFFLOAD_OTHER_GPU) {
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_GPU_RUNTIME);
    }
    if (verdict == WN_OFFLOAD_DENSE) {
        error = pass_on_sum(runtime, mpi_call, element, WN_PASSED_DENSE);
    }
    if (error == MPI_SUCCESS) {
        wn_hybrid_note_result(&comm->hybrid, call);
    }
    return error;
}

/* For a sum that does not go through shared memory. */
static __attribute__((noinline)) int dispatch_to_network(const wn_runtime_t *runtime,
                                                         wn_mpi_call_t *mpi_call,
                                                         const wn_datatype_t *element)
{
    bool is_large = !is_small(mpi_call, element, runtime->large_bytes);
    wn_counter_t reason;
    wn_call_t call = call_of(mpi_call, element);
    wn_comm_t *comm = wn_comm_get(runtime, mpi_call->comm, &call, is_large, &reason);

    /* Small sums go on in the real MPI if set-up has failed, whatever WINNOW_FALLBACK says. */
    if (!is_large && (comm == NULL || comm->has_timed_out)) {
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_SMALL);
    }
    if (comm == NULL) {
        bool is_eligible = element != &wn_horovod_half || wn_horovod_is_sum(mpi_call->op);

        return reason == WN_PASSED_FALLBACK && is_eligible &&
                       runtime->settings.fallback == WN_FALLBACK_ERROR
                   ? wn_raise(mpi_call->comm, MPI_ERR_OTHER)
                   : pass_on_sum(runtime, mpi_call, element, reason);
    }
    if (WN_UNLIKELY(comm->has_timed_out)) {
        wn_error("cannot offload a sum: this communicator's first one timed out");
        return wn_raise_status(mpi_call->comm, WN_ERR_TIMEOUT);
    }
    if (element == &wn_horovod_half &&
        !((comm->team.common_features & WN_FEATURE_HOROVOD) && wn_horovod_is_sum(mpi_call->op))) {
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_OP);
    }
    if (is_small(mpi_call, element, comm->min_bytes)) {
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_SMALL);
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
    return wn_local_offload(runtime,
                            &(wn_local_request_t){call_of(mpi_call, element), mpi_call->comm,
                                                  is_user_op && !wn_horovod_is_sum(mpi_call->op),
                                                  is_large},
                            error);
}

static int dispatch(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                    const wn_datatype_t *element)
{
    size_t min_bytes = element == &wn_horovod_half ? runtime->large_bytes : runtime->min_bytes;
    int error;

    if (is_erroneous(mpi_call)) {
        return pass_on(mpi_call, WN_PASSED_ARGUMENTS);
    }
    if (WN_UNLIKELY(runtime->settings.mode == WN_MODE_OBSERVE)) {
        return observe(runtime, mpi_call, element);
    }

    int own_errno = errno;
    wn_local_verdict_t verdict = try_shared_memory(runtime, mpi_call, element, &error);

    errno = own_errno;
    switch (verdict) {
    case WN_LOCAL_DONE:
        return error;
    case WN_LOCAL_OTHER_OP:
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_OP);
    case WN_LOCAL_OTHER_GPU:
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_GPU_RUNTIME);
    case WN_LOCAL_DECLINED:
        min_bytes = runtime->one_host_large_bytes;
        break;
    case WN_LOCAL_ABSENT:
        break;
    }
    if (is_small(mpi_call, element, min_bytes)) {
        return pass_on_sum(runtime, mpi_call, element, WN_PASSED_SMALL);
    }
    error = dispatch_to_network(runtime, mpi_call, element);
    errno = own_errno;
    return error;
}

/* Whether the op is Horovod's sum is for each rank to know alone. So every call that could be it
 * goes as far as set-up, where the ranks compare what they know. */
static bool may_be_horovod(const wn_runtime_t *runtime, const wn_mpi_call_t *mpi_call)
{
    if (!runtime->settings.horovod_fp16) {
        return false;
    }
    return (wn_horovod_is_sum(mpi_call->op) ||
            (runtime->settings.mode != WN_MODE_OBSERVE &&
             !is_small(mpi_call, &wn_horovod_half, runtime->large_bytes))) &&
           wn_horovod_is_half(mpi_call->datatype);
}

static int refuse_or_pass_on(const wn_runtime_t *runtime, const wn_mpi_call_t *mpi_call)
{
    return runtime->is_valid ? pass_on(mpi_call, WN_PASSED_DISABLED)
                             : wn_raise(mpi_call->comm, MPI_ERR_ARG);
}

int wn_allreduce_sum(wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    const wn_runtime_t *runtime = wn_runtime_get(mpi_call->comm);

    return runtime->is_off ? refuse_or_pass_on(runtime, mpi_call)
                           : dispatch(runtime, mpi_call, element);
}

int wn_allreduce(wn_mpi_call_t *mpi_call)
{
    const wn_runtime_t *runtime = wn_runtime_get(mpi_call->comm);

    if (runtime->is_off) {
        return refuse_or_pass_on(runtime, mpi_call);
    }
    if (mpi_call->op != MPI_SUM) {
        return may_be_horovod(runtime, mpi_call) ? dispatch(runtime, mpi_call, &wn_horovod_half)
                                                 : pass_on(mpi_call, WN_PASSED_OP);
    }

    const wn_datatype_t *element = wn_datatype_find(mpi_call->datatype);
    return element != NULL ? dispatch(runtime, mpi_call, element)
                           : pass_on(mpi_call, WN_PASSED_DATATYPE);
}
