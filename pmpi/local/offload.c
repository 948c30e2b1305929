#include "pmpi/local/offload.h"

#include "agg/core/stats.h"
#include "agg/local/sum.h"
#include "base/loaded.h"
#include "base/trace.h"
#include "pmpi/local/comm.h"
#include "pmpi/local/host.h"
#include "pmpi/refuse.h"
#include "pmpi/wait.h"

#include <inttypes.h>

/* The real MPI would have kept the program's messages moving during a small sum, so we soon do. */
#define PROGRESS_MPI_AFTER (2 * WN_MICROSECOND)

/* Most small sums end within this many tests, and so never pay for setting up a wait. */
enum { QUICK_TESTS = 128 };

/* A rank that always comes last never waits, yet its own messages must move too. */
enum { PROGRESS_MPI_EVERY = 32 };

/* A rank's reasons to stop a sum. */
enum { FLAG_NETWORK_PATH = 1, FLAG_OTHER_OP = 2, FLAG_OTHER_GPU = 4 };

static unsigned flags_of(const wn_runtime_t *runtime, const wn_local_request_t *request)
{
    unsigned loaded = wn_loaded_runtimes();
    unsigned flags = request->is_op_unknown ? FLAG_OTHER_OP : 0;

    if (WN_UNLIKELY(loaded & WN_LOADED_OTHER_GPU)) {
        return flags | FLAG_OTHER_GPU;
    }
    if (((loaded & WN_LOADED_CUDA) && wn_call_is_on_gpu(&request->call)) ||
        (request->is_large && runtime->settings.plan[0] != '\0')) {
        flags |= FLAG_NETWORK_PATH;
    }
    return flags;
}

static void stall_answer(const wn_stall_t *stall)
{
    wn_local_team_show_waiting(((wn_local_sum_t *)stall->subject)->team, wn_now());
}

static size_t stall_list_silent(const wn_stall_t *stall, int ranks[WN_STALL_RANKS])
{
    return wn_local_team_list_silent(((wn_local_sum_t *)stall->subject)->team,
                                     wn_now() - WN_STALL_ANSWER_TIME, ranks, WN_STALL_RANKS);
}

static void stall_dump(const wn_stall_t *stall, FILE *stream)
{
    wn_local_sum_dump(stall->subject, stream);
}

static wn_status_t sum_test(wn_waiter_t *waiter, wn_activity_t *activity)
{
    wn_mpi_waiter_t *self = (wn_mpi_waiter_t *)waiter;
    wn_local_sum_t *sum = self->stall.subject;
    uint64_t before = sum->activity;

    if (WN_UNLIKELY(self->has_timed_out)) {
        wn_local_team_time_out(sum->team);
    }

    wn_status_t status = wn_local_sum_test(sum);
    *activity = sum->activity != before ? WN_ACTIVITY_WORKED : WN_ACTIVITY_NONE;
    return status;
}

static __attribute__((noinline)) wn_status_t
sum_wait(const wn_runtime_t *runtime, const wn_local_request_t *request, wn_local_sum_t *sum)
{
    static const wn_stall_ops_t ops = {
        .answer = stall_answer, .list_silent = stall_list_silent, .dump = stall_dump};
    wn_mpi_waiter_t waiter = wn_mpi_waiter(sum_test);

    waiter.super.is_crowded = wn_mpi_host->is_crowded;
    if (!wn_mpi_host->is_crowded) {
        waiter.super.serve_after = PROGRESS_MPI_AFTER;
    }
    waiter.stall = wn_mpi_stall((wn_stall_t){.ops = &ops,
                                             .subject = sum,
                                             .settings = &runtime->settings,
                                             .call = &request->call,
                                             .number = sum->team->sequence - sum->team->id + 1},
                                request->handle, request->is_large);
    return wn_mpi_wait(&waiter);
}

/* Reading the clock and finding the zeros would add a third to the time of the smallest sums, so
 * for those it is done only on request. */
static bool is_measured(const wn_runtime_t *runtime, const wn_local_team_t *team,
                        const wn_local_request_t *request)
{
    return request->is_large || wn_call_bytes(&request->call) > team->eager_bytes ||
           runtime->settings.report.enabled || wn_trace_is_on();
}

static uint64_t count_live_bytes(const wn_codec_t *codec, const wn_call_t *call)
{
    size_t bytes = wn_call_bytes(call);
    size_t whole = bytes - bytes % WN_LINE_BYTES;
    uint8_t tail[WN_LINE_BYTES] = {0};
    uint64_t words = 0;
    wn_scan_t scan;

    if (whole > 0) {
        codec->scan(call->type, call->source, whole / WN_LINE_BYTES, &scan);
        words += scan.words;
    }
    if (whole < bytes) {
        memcpy(tail, (const uint8_t *)call->source + whole, bytes - whole);
        codec->scan(call->type, tail, 1, &scan);
        words += scan.words;
    }
    return words * sizeof(uint32_t);
}

static __attribute__((cold)) wn_local_verdict_t judge_stopped(const wn_runtime_t *runtime,
                                                              const wn_local_request_t *request,
                                                              const wn_local_sum_t *sum,
                                                              wn_status_t status, int *error)
{
    static atomic_bool has_warned;
    const wn_local_signature_t *differing = sum->differing;

    /* After a timeout, the sums that WINNOW_TIMEOUT does not cover go on in the real MPI. */
    if (status != WN_OK && request->is_large) {
        *error = wn_refuse_for_peer(request->handle, sum->team->slot->aborted_by, status);
        return WN_LOCAL_DONE;
    }
    if (status != WN_OK) {
        return WN_LOCAL_DECLINED;
    }
    if (sum->flags & (FLAG_OTHER_OP | FLAG_OTHER_GPU)) {
        return sum->flags & FLAG_OTHER_OP ? WN_LOCAL_OTHER_OP : WN_LOCAL_OTHER_GPU;
    }
    if (sum->flags & WN_LOCAL_MISMATCH) {
        *error = wn_refuse_mismatch(
            request->handle,
            &(wn_signature_t){differing[0].shape, differing[0].rank, differing[0].type, 0},
            &(wn_signature_t){differing[1].shape, differing[1].rank, differing[1].type, 0});
        return WN_LOCAL_DONE;
    }
    if ((sum->flags & WN_LOCAL_NO_BUFFER) && sum->team->rank == 0 &&
        runtime->settings.fallback != WN_FALLBACK_SILENT && !atomic_exchange(&has_warned, true)) {
        wn_warn("a rank has run out of shared memory, so some small sums are passed on");
    }
    return WN_LOCAL_DECLINED;
}

wn_local_verdict_t wn_local_offload(const wn_runtime_t *runtime, wn_local_request_t *request,
                                    int *error)
{
    wn_call_t *call = &request->call;
    wn_local_team_t *team = wn_local_comm_get(runtime, request->handle, call, request->is_large);
    wn_local_sum_t sum;

    if (team == NULL) {
        return WN_LOCAL_ABSENT;
    }
    if (request->is_large) {
        call->drop_limit = wn_type_floor(call->type, runtime->settings.threshold);
        call->workers =
            wn_context_workers(runtime->context, wn_mpi_host->rank, wn_mpi_host->shared.ranks);
    }

    unsigned flags = flags_of(runtime, request);
    wn_sum_stats_t stats = {.call = call, .ranks = team->ranks, .live_bytes = wn_call_bytes(call)};
    if (is_measured(runtime, team, request)) {
        stats.started = wn_now();
        if (flags == 0 && wn_local_sum_is_eager(team, call, request->is_large)) {
            stats.live_bytes = count_live_bytes(runtime->codec, call);
        }
    }

    /* Whoever lowers WINNOW_MIN_BYTES expects small sums to be sparse. */
    wn_local_sum_begin(&sum, team, call, request->is_large, flags);

    wn_status_t status = wn_local_sum_test(&sum);
    for (int i = 0; i < QUICK_TESTS && status == WN_IN_PROGRESS && !wn_mpi_host->is_crowded; i++) {
        status = wn_local_sum_test(&sum);
    }
    if (status == WN_IN_PROGRESS) {
        status = sum_wait(runtime, request, &sum);
    }
    if (team->sequence % PROGRESS_MPI_EVERY == 0) {
        wn_mpi_progress();
    }
    if (WN_UNLIKELY(status != WN_OK || sum.flags != 0)) {
        return judge_stopped(runtime, request, &sum, status, error);
    }
    if (sum.is_in_bulk) {
        stats.live_bytes = sum.input.live_words * sizeof(uint32_t);
        stats.dropped_bytes = sum.input.dropped_words * sizeof(uint32_t);
        stats.helped_bytes = sum.input.helped_chunks * sum.bulk.buffer.chunk_bytes;
    }
    wn_debug("sum %" PRIu64 ": %zu %s in shared memory, %s, has sent %" PRIu64 " bytes",
             team->sequence - team->id + 1, call->count, wn_type_name(call->type),
             sum.is_eager ? "eager" : "in bulk", sum.bytes_sent);
    stats.sent_bytes = sum.bytes_sent;
    stats.all_arrived = sum.all_arrived;
    wn_stats_record_sum(&stats);
    *error = MPI_SUCCESS;
    return WN_LOCAL_DONE;
}
