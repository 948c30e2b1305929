#include "pmpi/diag/observe.h"

#include "agg/mem/buffer.h"
#include "agg/proto/wire.h"
#include "base/counters.h"

static void measure(const wn_codec_t *codec, const wn_call_t *call, wn_observation_t *observation)
{
    wn_buffer_t buffer;
    wn_scan_t scan;

    wn_buffer_begin(&buffer, call, 1);
    for (size_t chunk = 0; chunk < buffer.chunks; chunk++) {
        unsigned lines = wn_buffer_lines(&buffer, chunk);

        codec->scan(call->type, wn_buffer_source(&buffer, chunk), lines, &scan);
        observation->live_bytes += (uint64_t)scan.words * (WN_LINE_BYTES / WN_LINE_WORDS);
        observation->packed_bytes += sizeof(wn_record_t) + codec->measure(&scan, lines).size;
    }
}

void wn_observe_input(const wn_runtime_t *runtime, const wn_call_t *call, bool is_small,
                      wn_observation_t *input)
{
    *input = (wn_observation_t){.is_small = is_small};
    measure(runtime->codec, call, input);
}

void wn_observe_result(const wn_runtime_t *runtime, const wn_call_t *call, MPI_Comm comm,
                       const wn_observation_t *input)
{
    uint64_t bytes = wn_call_bytes(call);
    wn_sum_t sum = {.bytes = bytes, .live_bytes = WN_MIN(input->live_bytes, bytes)};
    wn_observation_t result = {0};
    wn_call_t again = *call;

    if (input->is_small) {
        wn_counters_add_size(&sum);
        return;
    }
    again.source = call->target;
    measure(runtime->codec, &again, &result);
    PMPI_Comm_size(comm, &sum.ranks);

    /* As one flat group with a rank to a host, which takes the cheaper of its two algorithms. */
    uint64_t others = sum.ranks - 1;
    uint64_t tree = (input->packed_bytes + result.packed_bytes) * others / sum.ranks;
    sum.sent_bytes = WN_MIN(tree, input->packed_bytes * others);
    wn_counters_add_sum(&sum);
    wn_counter_add(WN_CALLS_WOULD_OFFLOAD, 1);
}
