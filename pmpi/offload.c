#include "pmpi/offload.h"

#include "base/trace.h"
#include "cuda/load.h"
#include "pmpi/aid/aid.h"
#include "pmpi/device/sum.h"

#include <inttypes.h>

static int refuse_mismatch(MPI_Comm handle, const wn_summary_t *summary)
{
    const wn_signature_t *a = &summary->least;
    const wn_signature_t *b = &summary->greatest;

    wn_error("the ranks of an MPI_Allreduce disagree: rank %d has %" PRIu64 " values of %s, and "
             "rank %d has %" PRIu64 " of %s",
             a->rank, a->count, wn_type_name(a->type), b->rank, b->count, wn_type_name(b->type));
    return wn_raise(handle, a->type != b->type ? MPI_ERR_TYPE : MPI_ERR_COUNT);
}

static int refuse(MPI_Comm handle, wn_status_t status, const wn_outcome_t *outcome)
{
    if (status == WN_ERR_MISMATCH) {
        return refuse_mismatch(handle, &outcome->summary);
    }
    if (status == WN_ERR_PEER) {
        wn_error("rank %d gave up on an MPI_Allreduce: %s", outcome->culprit,
                 wn_status_string(outcome->cause));
    }
    return wn_raise_status(handle, status);
}

int wn_offload(const wn_runtime_t *runtime, wn_comm_t *comm, MPI_Comm handle, wn_call_t *call)
{
    uint64_t bytes = wn_call_bytes(call);
    uint64_t start = wn_now();
    wn_result_t result = {0};

    comm->occasion = (wn_occasion_t){handle, comm->occasion.number + 1, call->count, call->type};
    call->workers = comm->workers;
    call->lossless = runtime->settings.lossless;
    call->drop_limit = wn_type_floor(call->type, runtime->settings.threshold);

    wn_status_t status = bytes > 0 && wn_cuda_is_loaded()
                             ? wn_device_sum(runtime, comm, call, &result)
                             : wn_client_sum(comm, call, &result);
    wn_outcome_t outcome = result.outcome;
    if (status != WN_OK) {
        return refuse(handle, status, &outcome);
    }

    wn_hybrid_note_offloaded(&comm->hybrid, call, result.flags & WN_FLAG_ON_DEVICE);

    uint64_t end = wn_now();
    wn_sum_t sum = {bytes, WN_MIN(outcome.live_bytes + outcome.dropped_bytes, bytes),
                    outcome.bytes_sent, comm->ranks};
    wn_counters_add_sum(&sum);
    wn_counter_add(WN_CALLS_OFFLOADED, 1);
    wn_counter_add(WN_BYTES_HELPED, WN_MIN(outcome.helped_bytes, bytes));
    wn_counter_add(WN_BYTES_DROPPED, WN_MIN(outcome.dropped_bytes, bytes));
    wn_counter_add(WN_BYTES_SAVED, outcome.saved_bytes);
    wn_counter_add(WN_NANOSECONDS, end - start);
    if (wn_trace_is_on()) {
        wn_trace("offloaded", start, end, "{ss si sI sI sI}", "type", wn_type_name(call->type),
                 "ranks", sum.ranks, "bytes", sum.bytes, "bytes_nonzero", sum.live_bytes,
                 "bytes_sent", sum.sent_bytes);
        wn_trace("until all ranks had come", start, result.gathered, "{}");
    }
    return MPI_SUCCESS;
}
