#include "tools/bench/buffers.h"

#include "base/util.h"
#include "tools/bench/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 4096, DIRT = 0xa5 };

static bool is_on_gpu(const wn_bench_buffers_t *buffers)
{
    return buffers->accelerator != WN_BENCH_ACCELERATOR_NONE;
}

static wn_bench_gpu_kind_t gpu_kind(const wn_bench_buffers_t *buffers)
{
    return buffers->accelerator == WN_BENCH_ACCELERATOR_MANAGED ? WN_BENCH_GPU_MANAGED
                                                                : WN_BENCH_GPU_DEVICE;
}

static void *input_of(const wn_bench_pair_t *pair)
{
    return pair->send != NULL ? pair->send : pair->receive;
}

static bool allocate(void **buffer, size_t bytes)
{
    *buffer = aligned_alloc(ALIGNMENT, wn_round_up(bytes, ALIGNMENT));
    return *buffer != NULL;
}

static bool allocate_host_pair(wn_bench_pair_t *pair, const wn_bench_options_t *options)
{
    return allocate(&pair->receive, options->max_bytes) &&
           (options->in_place || allocate(&pair->send, options->max_bytes));
}

static bool allocate_gpu_pair(wn_bench_pair_t *pair, wn_bench_gpu_kind_t kind,
                              const wn_bench_options_t *options)
{
    pair->receive = wn_bench_gpu_alloc(kind, options->max_bytes);
    pair->send = options->in_place ? NULL : wn_bench_gpu_alloc(kind, options->max_bytes);
    return pair->receive != NULL && (options->in_place || pair->send != NULL);
}

static bool allocate_pairs(wn_bench_buffers_t *buffers, const wn_bench_options_t *options)
{
    if (!is_on_gpu(buffers)) {
        return allocate_host_pair(&buffers->call, options);
    }
    return allocate_gpu_pair(&buffers->call, gpu_kind(buffers), options) &&
           allocate_gpu_pair(&buffers->pinned, WN_BENCH_GPU_PINNED, options);
}

wn_status_t wn_bench_buffers_alloc(wn_bench_buffers_t *buffers, const wn_bench_options_t *options)
{
    *buffers = (wn_bench_buffers_t){.accelerator = options->accelerator};
    if (!allocate(&buffers->input, options->max_bytes) || !allocate_pairs(buffers, options)) {
        return WN_ERR_NO_MEMORY;
    }
    if (options->check && !allocate(&buffers->expected, options->max_bytes)) {
        return WN_ERR_NO_MEMORY;
    }
    return WN_OK;
}

static void free_gpu_pair(const wn_bench_pair_t *pair, wn_bench_gpu_kind_t kind)
{
    wn_bench_gpu_free(kind, pair->send);
    wn_bench_gpu_free(kind, pair->receive);
}

void wn_bench_buffers_free(wn_bench_buffers_t *buffers)
{
    free(buffers->input);
    free(buffers->expected);
    if (is_on_gpu(buffers)) {
        free_gpu_pair(&buffers->call, gpu_kind(buffers));
        free_gpu_pair(&buffers->pinned, WN_BENCH_GPU_PINNED);
    } else {
        free(buffers->call.send);
        free(buffers->call.receive);
    }
}

static void load_gpu(const wn_bench_buffers_t *buffers, size_t bytes)
{
    const wn_bench_pair_t *call = &buffers->call;

    wn_bench_gpu_copy(input_of(call), buffers->input, bytes);
    if (call->send != NULL) {
        wn_bench_gpu_fill(call->receive, DIRT, bytes);
    }
    if (gpu_kind(buffers) != WN_BENCH_GPU_MANAGED) {
        return;
    }
    wn_bench_gpu_prefetch(call->receive, bytes);
    if (call->send != NULL) {
        wn_bench_gpu_prefetch(call->send, bytes);
    }
}

void wn_bench_buffers_load(const wn_bench_buffers_t *buffers, size_t bytes)
{
    if (is_on_gpu(buffers)) {
        load_gpu(buffers, bytes);
        return;
    }
    memcpy(input_of(&buffers->call), buffers->input, bytes);
    if (buffers->call.send != NULL) {
        memset(buffers->call.receive, DIRT, bytes);
    }
}

void wn_bench_buffers_stage_in(const wn_bench_buffers_t *buffers, size_t bytes)
{
    wn_bench_gpu_copy(input_of(&buffers->pinned), input_of(&buffers->call), bytes);
}

void wn_bench_buffers_stage_out(const wn_bench_buffers_t *buffers, size_t bytes)
{
    wn_bench_gpu_copy(buffers->call.receive, buffers->pinned.receive, bytes);
}

const void *wn_bench_buffers_result(const wn_bench_buffers_t *buffers, size_t bytes)
{
    if (!is_on_gpu(buffers)) {
        return buffers->call.receive;
    }
    wn_bench_gpu_copy(buffers->pinned.receive, buffers->call.receive, bytes);
    return buffers->pinned.receive;
}
