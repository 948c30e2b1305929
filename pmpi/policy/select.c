#include "pmpi/policy/select.h"

#include "pmpi/async/iallreduce.h"
#include "pmpi/comm.h"
#include "pmpi/diag/observe.h"
#include "pmpi/policy/dispatch.h"
#include "pmpi/policy/horovod.h"
#include "pmpi/policy/layout.h"
#include "pmpi/policy/pass_on.h"
#include "pmpi/policy/threshold.h"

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

static bool is_observing(const wn_runtime_t *runtime)
{
    return runtime->settings.mode == WN_MODE_OBSERVE;
}

static int select_allreduce(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                            const wn_datatype_t *element)
{
    if (is_erroneous(mpi_call)) {
        return wn_pass_on(mpi_call, WN_PASSED_ARGUMENTS);
    }
    if (WN_UNLIKELY(is_observing(runtime))) {
        return wn_observe(runtime, mpi_call, element);
    }
    return mpi_call->kind == WN_SUM_ALLREDUCE ? wn_dispatch(runtime, mpi_call, element)
                                              : wn_iallreduce(runtime, mpi_call, element);
}

/* For a reduce or a reduce-scatter. */
static __attribute__((noinline)) int select_with_layout(const wn_runtime_t *runtime,
                                                        wn_mpi_call_t *mpi_call,
                                                        const wn_datatype_t *element)
{
    wn_recipients_t recipients;
    int is_inter = 1;
    int error;

    if (mpi_call->comm != MPI_COMM_NULL) {
        PMPI_Comm_test_inter(mpi_call->comm, &is_inter);
    }
    if (is_inter) {
        return wn_pass_on(mpi_call, WN_PASSED_COMMUNICATOR);
    }

    wn_status_t status = wn_layout_init(mpi_call, element, &recipients);
    if (status == WN_ERR_INVALID) {
        error = wn_pass_on(mpi_call, WN_PASSED_ARGUMENTS);
    } else if (status != WN_OK) {
        wn_error("no memory for the blocks of a reduce-scatter");
        error = wn_raise_status(mpi_call->comm, status);
    } else if (is_observing(runtime)) {
        error = wn_observe(runtime, mpi_call, element);
    } else if (wn_threshold_is_met(runtime, mpi_call->kind, mpi_call->comm,
                                   wn_mpi_call_bytes(mpi_call, element))) {
        error = wn_dispatch_with_layout(runtime, mpi_call, element);
    } else {
        error = wn_pass_on_sum(runtime, mpi_call, element, WN_PASSED_SMALL);
    }
    wn_layout_cleanup(&recipients);
    mpi_call->recipients = NULL;
    return error;
}

/* Whether the op is Horovod's sum is for each rank to know alone. So every call that could be it
 * goes as far as set-up, where the ranks compare what they know. */
static bool may_be_horovod(const wn_runtime_t *runtime, const wn_mpi_call_t *mpi_call)
{
    if (!runtime->settings.horovod_fp16 || mpi_call->kind != WN_SUM_ALLREDUCE) {
        return false;
    }
    return (wn_horovod_is_sum(mpi_call->op) ||
            (!is_observing(runtime) &&
             wn_mpi_call_bytes(mpi_call, &wn_horovod_half) >= runtime->large_bytes)) &&
           wn_horovod_is_half(mpi_call->datatype);
}

static int refuse_or_pass_on(const wn_runtime_t *runtime, const wn_mpi_call_t *mpi_call)
{
    return runtime->is_valid ? wn_pass_on(mpi_call, WN_PASSED_DISABLED)
                             : wn_raise(mpi_call->comm, MPI_ERR_ARG);
}

static int select_call(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call)
{
    if (!wn_settings_list(&runtime->settings, mpi_call->kind) &&
        !(is_observing(runtime) && mpi_call->op == MPI_SUM)) {
        return mpi_call->forward(mpi_call);
    }
    if (runtime->is_off) {
        return refuse_or_pass_on(runtime, mpi_call);
    }
    if (mpi_call->op != MPI_SUM) {
        return may_be_horovod(runtime, mpi_call)
                   ? select_allreduce(runtime, mpi_call, &wn_horovod_half)
                   : wn_pass_on(mpi_call, WN_PASSED_OP);
    }

    const wn_datatype_t *element = wn_datatype_find(mpi_call->datatype);
    if (element == NULL) {
        return wn_pass_on(mpi_call, WN_PASSED_DATATYPE);
    }
    return mpi_call->kind == WN_SUM_REDUCE || mpi_call->kind == WN_SUM_REDUCE_SCATTER
               ? select_with_layout(runtime, mpi_call, element)
               : select_allreduce(runtime, mpi_call, element);
}

/* @started is 0 for a call that is not timed. */
static int count_time(uint64_t started, int error)
{
    if (WN_UNLIKELY(started != 0)) {
        wn_counter_add(WN_NANOSECONDS_IN_SUMS, wn_now() - started);
    }
    return error;
}

int wn_select(wn_mpi_call_t *mpi_call)
{
    const wn_runtime_t *runtime = wn_runtime_get(mpi_call->comm);
    bool is_timed = WN_UNLIKELY(runtime->settings.report.enabled) &&
                    (mpi_call->op == MPI_SUM || wn_horovod_is_sum(mpi_call->op));
    uint64_t started = is_timed ? wn_now() : 0;

    return count_time(started, select_call(runtime, mpi_call));
}

int wn_select_allreduce(wn_mpi_call_t *mpi_call, const wn_datatype_t *element)
{
    const wn_runtime_t *runtime = wn_runtime_get(mpi_call->comm);
    uint64_t started = runtime->settings.report.enabled ? wn_now() : 0;

    return count_time(started, runtime->is_off ? refuse_or_pass_on(runtime, mpi_call)
                                               : select_allreduce(runtime, mpi_call, element));
}
