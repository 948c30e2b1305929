/* Emulates devices, their contexts, and each thread's stack of contexts. */
#include "mpi_tests/cuda/driver/driver.h"

#include <stdatomic.h>

enum { STACK_DEPTH = 8 };

static CUcontext primaries[EMU_DEVICES];
static atomic_ullong contexts_made;
static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local int depth;

static CUcontext context_create(CUdevice device)
{
    CUcontext context = emu_allocate(sizeof *context);

    *context = (struct CUctx_st){++contexts_made, device, emu_stream_create(context)};
    return context;
}

bool emu_is_initialised(void)
{
    return primaries[0] != NULL;
}

CUcontext emu_current(void)
{
    emu_require(depth > 0, "this call needs a current context");
    return stack[depth - 1];
}

CUresult cuInit(WN_UNUSED unsigned Flags)
{
    for (CUdevice device = 0; device < EMU_DEVICES && primaries[device] == NULL; device++) {
        primaries[device] = context_create(device);
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = EMU_DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    emu_require(ordinal >= 0 && ordinal < EMU_DEVICES, "there is no such device");
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    emu_require(emu_is_initialised(), "cuInit comes first");
    *pctx = primaries[dev];
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
CUresult cuCtxCreate(CUcontext *pctx, WN_UNUSED CUctxCreateParams *ctxCreateParams,
                     WN_UNUSED unsigned flags, CUdevice dev)
#else
CUresult cuCtxCreate(CUcontext *pctx, WN_UNUSED unsigned flags, CUdevice dev)
#endif
{
    *pctx = context_create(dev);
    return cuCtxPushCurrent(*pctx);
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    *ctxId = ctx->id;
    return emu_fails(__func__) ? EMU_FAILURE : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = depth > 0 ? emu_current() : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    emu_require(ctx != NULL && depth < STACK_DEPTH, "no context to push, or too many pushed");
    stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    *pctx = emu_current();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    *leastPriority = 0;
    *greatestPriority = -1;
    return CUDA_SUCCESS;
}
