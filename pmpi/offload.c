#include "pmpi/offload.h"

#include "base/trace.h"
#include "pmpi/wait.h"

#include <inttypes.h>

/* @gathered is set, when tracing, to the time by which all ranks were known to have come. */
static wn_status_t run(wn_comm_t *comm, const wn_call_t *call, uint64_t *gathered)
{
    wn_wait_t wait = wn_wait_begin(comm->is_crowded);
    wn_activity_t activity;
    wn_status_t status;

    wn_engine_start(comm->engine, call);
    do {
        status = wn_engine_progress(comm->engine, &activity);
        if (wn_trace_is_on() && *gathered == 0 && wn_engine_has_gathered(comm->engine)) {
            *gathered = wn_now();
        }
        if (status == WN_IN_PROGRESS && activity == WN_ACTIVITY_NONE) {
            wn_wait_idle(&wait);
        } else if (status == WN_IN_PROGRESS) {
            wn_wait_busy(&wait, activity == WN_ACTIVITY_SENT);
        }
    } while (status == WN_IN_PROGRESS);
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

int wn_offload(wn_comm_t *comm, MPI_Comm handle, wn_call_t *call)
{
    uint64_t bytes = call->count * wn_type_size(call->type);
    uint64_t start = wn_now();
    uint64_t gathered = 0;

    call->workers = comm->workers;

    wn_status_t status = run(comm, call, &gathered);
    wn_outcome_t outcome = wn_engine_outcome(comm->engine);
    if (status == WN_ERR_MISMATCH) {
        return refuse_mismatch(handle, &outcome.tally);
    }
    if (status != WN_OK) {
        return wn_raise(handle, status == WN_ERR_NO_MEMORY ? MPI_ERR_NO_MEM : MPI_ERR_OTHER);
    }

    uint64_t end = wn_now();
    wn_sum_t sum = {bytes, WN_MIN(outcome.live_bytes, bytes), outcome.bytes_sent, comm->ranks};
    wn_counters_add_sum(&sum);
    wn_counter_add(WN_CALLS_OFFLOADED, 1);
    wn_counter_add(WN_BYTES_HELPED, WN_MIN(outcome.helped_bytes, bytes));
    wn_counter_add(WN_NANOSECONDS, end - start);
    if (wn_trace_is_on()) {
        wn_trace("offloaded", start, end,
                 "\"type\":\"%s\",\"ranks\":%d,\"bytes\":%" PRIu64 ",\"bytes_nonzero\":%" PRIu64
                 ",\"bytes_sent\":%" PRIu64,
                 wn_type_name(call->type), sum.ranks, sum.bytes, sum.live_bytes, sum.sent_bytes);
        wn_trace("until all ranks had come", start, gathered, "%s", "");
    }
    return MPI_SUCCESS;
}
