#include "base/counters.h"

atomic_uint_least64_t wn_counters[WN_COUNTER_COUNT];
wn_size_class_t wn_size_classes[WN_SIZE_CLASSES];

static const struct {
    const char *name;
    const char *text;
} reasons[WN_PASSED_COUNT] = {
    [WN_PASSED_DISABLED] = {"disabled", "Winnow is disabled"},
    [WN_PASSED_OP] = {"op", "not MPI_SUM"},
    [WN_PASSED_DATATYPE] = {"datatype", "a datatype that Winnow does not add"},
    [WN_PASSED_COMMUNICATOR] = {"communicator",
                                "an intercommunicator, a single rank, or several worlds"},
    [WN_PASSED_ARGUMENTS] = {"arguments", "invalid arguments"},
    [WN_PASSED_SMALL] = {"small", "under WINNOW_MIN_BYTES"},
    [WN_PASSED_FALLBACK] = {"fallback", "set-up failed"},
    [WN_PASSED_OBSERVED] = {"observed", "WINNOW_MODE=observe"},
    [WN_PASSED_DENSE] = {"dense", "dense, by the plan's hybrid rule"},
    [WN_PASSED_GPU_RUNTIME] = {"gpu_runtime", "on a GPU that this Winnow cannot read"},
    [WN_PASSED_THREADS] = {"threads",
                           "non-blocking, without MPI_THREAD_MULTIPLE or the check at Init"},
    [WN_PASSED_NCCL] = {"nccl", "left to NCCL, under WINNOW_GPU_SUMS"},
};

const char *wn_reason_name(wn_counter_t reason)
{
    return reasons[reason].name;
}

const char *wn_reason_text(wn_counter_t reason)
{
    return reasons[reason].text;
}

void wn_counters_add_size(const wn_sum_t *sum)
{
    wn_size_class_t *sums = &wn_size_classes[wn_size_class_of(sum->bytes)];

    wn_count(&sums->calls, 1);
    wn_count(&sums->bytes, sum->bytes);
    wn_count(&sums->live_bytes, sum->live_bytes);
}

void wn_counters_add_sum(const wn_sum_t *sum)
{
    wn_counters_add_size(sum);
    wn_counter_add(WN_BYTES_REDUCED, sum->bytes);
    wn_counter_add(WN_BYTES_LIVE, sum->live_bytes);
    wn_counter_add(WN_BYTES_SENT, sum->sent_bytes);
    wn_counter_add(WN_BYTES_DENSE_RING,
                   (1 + sum->is_allreduce) * (sum->bytes - sum->bytes / sum->ranks));
}

uint64_t wn_counters_calls_passed(void)
{
    uint64_t calls = 0;

    for (wn_counter_t reason = 0; reason < WN_PASSED_COUNT; reason++) {
        calls += wn_counter_read(reason);
    }
    return calls;
}
