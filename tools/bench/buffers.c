#include "tools/bench/buffers.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 4096, DIRT = 0xa5 };

static bool allocate(void **buffer, size_t bytes)
{
    *buffer = aligned_alloc(ALIGNMENT, wn_round_up(bytes, ALIGNMENT));
    return *buffer != NULL;
}

wn_status_t wn_bench_buffers_alloc(wn_bench_buffers_t *buffers, size_t bytes, bool in_place,
                                   bool check)
{
    *buffers = (wn_bench_buffers_t){0};
    if (!allocate(&buffers->input, bytes) || !allocate(&buffers->receive, bytes))
        return WN_ERR_NO_MEMORY;
    if (!in_place && !allocate(&buffers->send, bytes))
        return WN_ERR_NO_MEMORY;
    if (check && !allocate(&buffers->expected, bytes))
        return WN_ERR_NO_MEMORY;
    return WN_OK;
}

void wn_bench_buffers_free(wn_bench_buffers_t *buffers)
{
    free(buffers->input);
    free(buffers->expected);
    free(buffers->send);
    free(buffers->receive);
}

void wn_bench_buffers_load(const wn_bench_buffers_t *buffers, size_t bytes)
{
    if (buffers->send == NULL) {
        memcpy(buffers->receive, buffers->input, bytes);
        return;
    }
    memcpy(buffers->send, buffers->input, bytes);
    memset(buffers->receive, DIRT, bytes);
}

const void *wn_bench_buffers_result(const wn_bench_buffers_t *buffers)
{
    return buffers->receive;
}
