#include "pmpi/allreduce.h"

#include "base/counters.h"
#include "pmpi/comm.h"
#include "pmpi/datatype.h"
#include "pmpi/wait.h"

#include <inttypes.h>

/* Spans are numbered in 32 bits. */
#define COUNT_MAX (INT64_C(1) << 42)

static int pass_on(wn_counter_t reason)
{
    wn_counter_add(reason, 1);
    return WN_PASS_ON;
}

static wn_status_t run(wn_comm_t *comm, const wn_call_t *call)
{
    wn_wait_t wait = wn_wait_begin(comm->is_crowded);
    wn_activity_t activity;
    wn_status_t status;

    wn_engine_start(comm->engine, call);
    while ((status = wn_engine_progress(comm->engine, &activity)) == WN_IN_PROGRESS) {
        if (activity == WN_ACTIVITY_NONE) {
            wn_wait_idle(&wait);
        } else {
            wn_wait_busy(&wait, activity == WN_ACTIVITY_SENT);
        }
    }
    wn_wait_end(&wait);
    return status;
}

static int refuse_mismatch(MPI_Comm handle, const wn_tally_t *tally)
{
    const wn_claim_t *a = &tally->least;
    const wn_claim_t *b = &tally->greatest;

    wn_error("the ranks of an MPI_Allreduce disagree: rank %d has %" PRIu64 " values of %s, and "
             "rank %d has %" PRIu64 " of %s",
             a->rank, a->count, wn_type_name(a->type), b->rank, b->count, wn_type_name(b->type));
    return wn_raise(handle, a->type != b->type ? MPI_ERR_TYPE : MPI_ERR_COUNT);
}

static int offload(wn_comm_t *comm, MPI_Comm handle, const wn_call_t *call)
{
    uint64_t start = wn_now();
    wn_status_t status = run(comm, call);
    wn_outcome_t outcome = wn_engine_outcome(comm->engine);
    uint64_t bytes = call->count * wn_type_size(call->type);

    if (status == WN_ERR_MISMATCH) {
        return refuse_mismatch(handle, &outcome.tally);
    }
    if (status != WN_OK) {
        return wn_raise(handle, status == WN_ERR_NO_MEMORY ? MPI_ERR_NO_MEM : MPI_ERR_OTHER);
    }
    wn_counter_add(WN_CALLS_OFFLOADED, 1);
    wn_counter_add(WN_BYTES_REDUCED, bytes);
    wn_counter_add(WN_BYTES_LIVE, WN_MIN(outcome.live_bytes, bytes));
    wn_counter_add(WN_BYTES_HELPED, WN_MIN(outcome.helped_bytes, bytes));
    wn_counter_add(WN_BYTES_SENT, outcome.bytes_sent);
    wn_counter_add(WN_BYTES_DENSE_RING, 2 * (bytes - bytes / comm->ranks));
    wn_counter_add(WN_NANOSECONDS, wn_now() - start);
    return MPI_SUCCESS;
}

/* The real MPI names what is wrong with these better than we could. */
static bool is_erroneous(const void *source, const void *target, int64_t count)
{
    return count < 0 || count > COUNT_MAX || target == MPI_IN_PLACE ||
           (count > 0 && (source == NULL || target == NULL || source == target));
}

int wn_allreduce(const void *source, void *target, int64_t count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm handle)
{
    const wn_runtime_t *runtime = wn_runtime_get(handle);
    const wn_datatype_t *element;

    if (WN_UNLIKELY(!runtime->is_valid)) {
        return wn_raise(handle, MPI_ERR_ARG);
    }
    if (runtime->is_off) {
        return pass_on(WN_PASSED_DISABLED);
    }
    if (op != MPI_SUM) {
        return pass_on(WN_PASSED_OP);
    }
    if ((element = wn_datatype_find(datatype)) == NULL) {
        return pass_on(WN_PASSED_DATATYPE);
    }
    if (is_erroneous(source, target, count)) {
        return pass_on(WN_PASSED_ARGUMENTS);
    }

    size_t bytes = (size_t)count * element->size;
    size_t least = runtime->settings.min_bytes;
    if (bytes < (least == WN_SIZE_AUTO
                     ? WN_MIN(WN_AUTO_MIN_BYTES_ONE_HOST, WN_AUTO_MIN_BYTES_NETWORK)
                     : least)) {
        return pass_on(WN_PASSED_SMALL);
    }

    wn_counter_t reason;
    wn_comm_t *comm = wn_comm_get(runtime, handle, &reason);
    if (comm == NULL) {
        return reason == WN_PASSED_FALLBACK && runtime->settings.fallback == WN_FALLBACK_ERROR
                   ? wn_raise(handle, MPI_ERR_OTHER)
                   : pass_on(reason);
    }
    if (bytes < comm->min_bytes) {
        return pass_on(WN_PASSED_SMALL);
    }
    return offload(comm, handle,
                   &(wn_call_t){element->type, (size_t)count * element->parts,
                                source == MPI_IN_PLACE ? target : source, target, comm->workers});
}
