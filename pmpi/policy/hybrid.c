#include "pmpi/policy/hybrid.h"

#include "cuda/load.h"

#include <string.h>

enum { STREAK = 3, SAMPLES = 256 };

/* The real MPI would round halves at every step, and Open MPI saturates narrow integers. */
static bool hybrid_covers(const wn_hybrid_t *hybrid, const wn_call_t *call)
{
    size_t bytes = wn_call_bytes(call);

    return call->recipients.collective == WN_ALLREDUCE &&
           wn_type_size(call->type) >= sizeof(float) && bytes > 0 &&
           bytes >= hybrid->rule.from_bytes && bytes <= hybrid->rule.to_bytes;
}

static size_t size_class(const wn_call_t *call)
{
    return WN_SIZE_CLASSES - 1 - __builtin_clzll(wn_call_bytes(call));
}

/* The samples follow the golden ratio, so that no column of a table is favoured. Sign bits are
 * ignored whatever the type, since the real MPI keeps -0.0. */
static bool is_dense(const wn_call_t *call, double least)
{
    size_t size = wn_type_size(call->type);
    unsigned live = 0;
    uint32_t phase = 0;

    for (int i = 0; i < SAMPLES; i++, phase += UINT32_C(0x9e3779b9)) {
        size_t index = (size_t)((unsigned __int128)phase * call->count >> 32);
        uint64_t bits = 0;

        memcpy(&bits, (const char *)call->target + index * size, size);
        live += bits << (65 - 8 * size) != 0;
    }
    return live >= least * SAMPLES;
}

bool wn_hybrid_prefers_mpi(const wn_hybrid_t *hybrid, const wn_call_t *call)
{
    return hybrid_covers(hybrid, call) && hybrid->streak[size_class(call)] == STREAK;
}

void wn_hybrid_note_result(wn_hybrid_t *hybrid, const wn_call_t *call)
{
    if (!hybrid_covers(hybrid, call)) {
        return;
    }

    uint8_t *streak = &hybrid->streak[size_class(call)];
    bool is_on_gpu = wn_cuda_is_loaded() && wn_cuda_locate(call->target).is_on_device;
    *streak = !is_on_gpu && is_dense(call, hybrid->rule.density) ? WN_MIN(*streak + 1, STREAK) : 0;
}
