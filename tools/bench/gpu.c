#include "tools/bench/gpu.h"

#include "base/library.h"
#include "tools/bench/message.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>

enum { SUCCESS = 0, ERROR_NO_DEVICE = 100, MEM_ATTACH_GLOBAL = 1 };

typedef unsigned long long address_t; /* CUdeviceptr */

static struct {
    int (*error_string)(int result, const char **text);
    int (*init)(unsigned flags);
    int (*count_devices)(int *count);
    int (*get_device)(int *device, int ordinal);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*synchronize)(void);
    int (*alloc)(address_t *address, size_t bytes);
    int (*alloc_managed)(address_t *address, size_t bytes, unsigned flags);
    int (*alloc_pinned)(void **memory, size_t bytes, unsigned flags);
    int (*release)(address_t address);
    int (*release_pinned)(void *memory);
    int (*copy)(address_t target, address_t source, size_t bytes);
    int (*fill)(address_t target, unsigned char value, size_t bytes);
    int (*prefetch)(address_t address, size_t bytes, int device, void *stream);
} driver;

/* The memory calls need the suffix _v2, since the plain names take 32-bit addresses. The prefetch
 * is the exception: its _v2 takes other arguments, and drivers before CUDA 12.2 lack it. */
static const wn_symbol_t symbols[] = {
    {"cuGetErrorString", (void **)&driver.error_string},
    {"cuInit", (void **)&driver.init},
    {"cuDeviceGetCount", (void **)&driver.count_devices},
    {"cuDeviceGet", (void **)&driver.get_device},
    {"cuDevicePrimaryCtxRetain", (void **)&driver.retain_context},
    {"cuCtxSetCurrent", (void **)&driver.set_context},
    {"cuCtxSynchronize", (void **)&driver.synchronize},
    {"cuMemAlloc_v2", (void **)&driver.alloc},
    {"cuMemAllocManaged", (void **)&driver.alloc_managed},
    {"cuMemHostAlloc", (void **)&driver.alloc_pinned},
    {"cuMemFree_v2", (void **)&driver.release},
    {"cuMemFreeHost", (void **)&driver.release_pinned},
    {"cuMemcpy", (void **)&driver.copy},
    {"cuMemsetD8_v2", (void **)&driver.fill},
    {"cuMemPrefetchAsync", (void **)&driver.prefetch},
};

static int device;

static const char *describe(int result)
{
    const char *text = NULL;

    driver.error_string(result, &text);
    return text != NULL ? text : "unknown error";
}

/* On failure, dlerror has the cause. */
static bool load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);

    for (size_t i = 0; library != NULL && i < WN_COUNT_OF(symbols); i++) {
        *symbols[i].slot = dlsym(library, symbols[i].name);
        if (*symbols[i].slot == NULL) {
            return false;
        }
    }
    return library != NULL;
}

static int choose_device(int local_rank)
{
    int count = 0;
    int result = driver.init(0);

    if (result == SUCCESS) {
        result = driver.count_devices(&count);
    }
    if (result != SUCCESS) {
        return result;
    }
    return count > 0 ? driver.get_device(&device, local_rank % count) : ERROR_NO_DEVICE;
}

/* The context is never released, as Winnow and the MPI may use it until MPI_Finalize. */
wn_status_t wn_bench_gpu_open(int local_rank, wn_cause_t *cause)
{
    void *context = NULL;
    int result;

    if (!load_driver()) {
        return wn_fail(cause, WN_ERR_DEVICE, "%s", dlerror());
    }
    result = choose_device(local_rank);
    if (result == SUCCESS) {
        result = driver.retain_context(&context, device);
    }
    if (result == SUCCESS) {
        result = driver.set_context(context);
    }
    if (result != SUCCESS) {
        return wn_fail(cause, WN_ERR_DEVICE, "%s (CUDA error %d)", describe(result), result);
    }
    return WN_OK;
}

void *wn_bench_gpu_alloc(wn_bench_gpu_kind_t kind, size_t bytes)
{
    address_t address;
    void *memory;
    int result;

    if (kind == WN_BENCH_GPU_PINNED) {
        return driver.alloc_pinned(&memory, bytes, 0) == SUCCESS ? memory : NULL;
    }
    if (kind == WN_BENCH_GPU_MANAGED) {
        result = driver.alloc_managed(&address, bytes, MEM_ATTACH_GLOBAL);
    } else {
        result = driver.alloc(&address, bytes);
    }
    return result == SUCCESS ? (void *)address : NULL;
}

void wn_bench_gpu_free(wn_bench_gpu_kind_t kind, void *memory)
{
    if (memory == NULL) {
        return;
    }
    if (kind == WN_BENCH_GPU_PINNED) {
        driver.release_pinned(memory);
    } else {
        driver.release((address_t)memory);
    }
}

/* Even the driver's synchronous calls may return while the GPU is still at work. */
static void finish(int result, const char *action)
{
    if (result == SUCCESS) {
        result = driver.synchronize();
    }
    if (result != SUCCESS) {
        wn_bench_say("cannot %s GPU memory: %s (CUDA error %d)", action, describe(result), result);
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

void wn_bench_gpu_copy(void *target, const void *source, size_t bytes)
{
    finish(driver.copy((address_t)target, (address_t)source, bytes), "copy");
}

void wn_bench_gpu_fill(void *target, unsigned char value, size_t bytes)
{
    finish(driver.fill((address_t)target, value, bytes), "fill");
}

/* The result is ignored: a GPU without page faults refuses to prefetch, and migrates all pages at
 * its next launch instead. */
void wn_bench_gpu_prefetch(const void *memory, size_t bytes)
{
    if (driver.prefetch((address_t)memory, bytes, device, NULL) == SUCCESS) {
        finish(SUCCESS, "prefetch");
    }
}
