/* A program that does not link CUDA and loads it only after some sums, as Python programs do. */
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "mpi_tests/support/test_sum.h"

/* Expands @function first, as cuda.h gives some a version. */
#define NAME_OF(function) #function
#define CALL(function, ...) \
    require(((__typeof__(function) *)find(NAME_OF(function)))(__VA_ARGS__) == CUDA_SUCCESS)

static void *driver;

static void require(bool holds)
{
    if (!holds) {
        test_abort("CUDA failed");
    }
}

static void *find(const char *name)
{
    void *function = dlsym(driver, name);

    require(function != NULL);
    return function;
}

static int has_name(struct dl_phdr_info *object, WN_UNUSED size_t size, void *name)
{
    return strstr(object->dlpi_name, name) != NULL;
}

static bool is_loaded(const char *name)
{
    return dl_iterate_phdr(has_name, (void *)name) != 0;
}

static void sum_on_host(void)
{
    test_sum_run(test_sum_make(MPI_FLOAT, 10007, ORACLE_RUNS));
    test_expect(!is_loaded("winnow/cuda.so"), "cuda.so was loaded for a sum in host memory");
}

static void sum_on_device(void)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, 10007, ORACLE_PATCHWORK);
    CUdeviceptr buffer;

    sum.placement = TEST_SUM_IN_PLACE;
    test_sum_prepare(&sum);

    test_sum_t moved = sum;
    CALL(cuMemAlloc, &buffer, sum.receive.size);
    CALL(cuMemcpy, buffer, (CUdeviceptr)sum.receive.data, sum.receive.size);
    moved.receive.data = (unsigned char *)buffer;
    test_sum_call(&moved);
    CALL(cuMemcpy, (CUdeviceptr)sum.receive.data, buffer, sum.receive.size);
    CALL(cuMemFree, buffer);
    test_sum_check(&sum);
    test_sum_release(&sum);
}

/* Some MPIs look for a GPU themselves. */
static void without_cuda(void)
{
    bool was_loaded = is_loaded("libcuda.so");

    sum_on_host();
    test_expect(was_loaded || !is_loaded("libcuda.so"), "a sum loaded the driver");
}

static void then_with_cuda(void)
{
    CUcontext context;
    CUdevice device;

    driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    require(driver != NULL);
    sum_on_host();
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    CALL(cuCtxPushCurrent, context);
    sum_on_host();
    sum_on_device();
    test_expect(is_loaded("winnow/cuda.so"), "cuda.so goes by another name");
}

static const test_case_t cases[] = {
    {"without_cuda", without_cuda}, {"then_with_cuda", then_with_cuda}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
