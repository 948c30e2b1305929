#include "mpi_tests/cuda/gpu.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256, FILLER = 0xa5, CHUNK_BYTES = 1024 * 1024 };

static CUcontext primary;
static CUcontext other;

void gpu_check(CUresult result, const char *function)
{
    const char *name = "an unknown error";
    char text[128];

    if (result != CUDA_SUCCESS) {
        cuGetErrorName(result, &name);
        snprintf(text, sizeof text, "%s gave %s", function, name);
        test_abort(text);
    }
}

static void start_cuda(void)
{
    CUdevice device;

    GPU_CALL(cuInit, 0);
    GPU_CALL(cuDeviceGet, &device, 0);
    GPU_CALL(cuDevicePrimaryCtxRetain, &primary, device);
}

CUcontext gpu_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_cuda);
    return primary;
}

void gpu_renew_other_context(void)
{
    CUdevice device;
    int count;

    gpu_context();
    GPU_CALL(cuDeviceGetCount, &count);
    GPU_CALL(cuDeviceGet, &device, count - 1);
#if CUDA_VERSION >= 13000
    GPU_CALL(cuCtxCreate, &other, NULL, 0, device);
#else
    GPU_CALL(cuCtxCreate, &other, 0, device);
#endif
    gpu_leave();
}

CUcontext gpu_other_context(void)
{
    if (other == NULL) {
        gpu_renew_other_context();
    }
    return other;
}

void gpu_enter(CUcontext context)
{
    GPU_CALL(cuCtxPushCurrent, context);
}

void gpu_leave(void)
{
    CUcontext context;

    GPU_CALL(cuCtxPopCurrent, &context);
}

const char *gpu_memory_name(gpu_memory_t memory)
{
    static const char *const names[GPU_MEMORIES] = {"device",          "managed", "pool",
                                                    "another context", "pinned",  "host"};

    return names[memory];
}

static void *allocate(gpu_memory_t memory, size_t size)
{
    CUdeviceptr address = 0;
    void *pinned = NULL;

    switch (memory) {
    case GPU_HOST:
        return malloc(size);
    case GPU_PINNED:
        GPU_CALL(cuMemHostAlloc, &pinned, size, 0);
        return pinned;
    case GPU_MANAGED:
        GPU_CALL(cuMemAllocManaged, &address, size, CU_MEM_ATTACH_GLOBAL);
        break;
    case GPU_POOL:
        GPU_CALL(cuMemAllocAsync, &address, size, NULL);
        break;
    default:
        GPU_CALL(cuMemAlloc, &address, size);
    }
    return (void *)address;
}

gpu_buffer_t gpu_buffer_create(gpu_memory_t memory, size_t size, size_t skew)
{
    gpu_buffer_t buffer = {.memory = memory, .size = size, .lead = GUARD_BYTES + skew};
    size_t whole = buffer.lead + size + GUARD_BYTES;

    buffer.context = memory == GPU_ELSEWHERE ? gpu_other_context() : gpu_context();
    gpu_enter(buffer.context);

    unsigned char *start = allocate(memory, whole);
    if (start == NULL) {
        test_abort("out of memory");
    }
    if (gpu_is_on_device(memory)) {
        GPU_CALL(cuMemsetD8Async, (CUdeviceptr)start, FILLER, whole, NULL);
    } else {
        memset(start, FILLER, whole);
    }
    gpu_leave();
    buffer.data = start + buffer.lead;
    return buffer;
}

void gpu_buffer_destroy(gpu_buffer_t *buffer)
{
    unsigned char *start = buffer->data - buffer->lead;

    gpu_enter(buffer->context);
    if (buffer->memory == GPU_HOST) {
        free(start);
    } else if (buffer->memory == GPU_PINNED) {
        GPU_CALL(cuMemFreeHost, start);
    } else {
        GPU_CALL(cuMemFree, (CUdeviceptr)start);
    }
    gpu_leave();
    buffer->data = NULL;
}

static void copy(const gpu_buffer_t *buffer, void *target, const void *source, size_t size)
{
    if (!gpu_is_on_device(buffer->memory)) {
        memcpy(target, source, size);
    } else if (size > 0) {
        gpu_enter(buffer->context);
        GPU_CALL(cuMemcpy, (CUdeviceptr)target, (CUdeviceptr)source, size);
        gpu_leave();
    }
}

void gpu_buffer_write(const gpu_buffer_t *buffer, const void *bytes)
{
    copy(buffer, buffer->data, bytes, buffer->size);
}

size_t gpu_buffer_compare(const gpu_buffer_t *buffer, const void *bytes)
{
    static _Thread_local unsigned char chunk[CHUNK_BYTES];
    const unsigned char *expected = bytes;

    for (size_t start = 0; start < buffer->size; start += CHUNK_BYTES) {
        size_t size = WN_MIN(buffer->size - start, CHUNK_BYTES);
        size_t same = 0;

        copy(buffer, chunk, buffer->data + start, size);
        if (memcmp(chunk, expected + start, size) == 0) {
            continue;
        }
        while (chunk[same] == expected[start + same]) {
            same++;
        }
        return start + same;
    }
    return buffer->size;
}

bool gpu_buffer_is_intact(const gpu_buffer_t *buffer)
{
    unsigned char guards[2 * GUARD_BYTES];
    bool is_intact = true;

    copy(buffer, guards, buffer->data - GUARD_BYTES, GUARD_BYTES);
    copy(buffer, guards + GUARD_BYTES, buffer->data + buffer->size, GUARD_BYTES);
    for (size_t i = 0; i < sizeof guards; i++) {
        is_intact &= guards[i] == FILLER;
    }
    return is_intact;
}
