/* Injects the failures that a test asks for, and aborts when the driver is misused. */
#include "mpi_tests/cuda/driver/driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char victim[64];
static unsigned long fatal_call; /* 0 for all */
static atomic_ulong calls;
static atomic_uint failures;

void emu_abort(const char *cause)
{
    fprintf(stderr, "emulated CUDA: %s\n", cause);
    abort();
}

void *emu_allocate(size_t size)
{
    void *memory = calloc(1, size);

    emu_require(memory != NULL, "out of memory");
    return memory;
}

unsigned emulated_cuda_fail(const char *setting)
{
    size_t length = strcspn(setting, ":");

    snprintf(victim, sizeof victim, "%.*s", (int)length, setting);
    fatal_call = setting[length] == ':' ? strtoul(setting + length + 1, NULL, 10) : 0;
    calls = 0;
    return atomic_exchange(&failures, 0);
}

static __attribute__((constructor)) void read_environment(void)
{
    const char *setting = getenv("EMULATED_CUDA_FAIL");

    emulated_cuda_fail(setting != NULL ? setting : "");
}

/* @function may end in a version, as cuMemAlloc_v2 does. */
bool emu_fails(const char *function)
{
    size_t length = strcspn(function, "_");
    bool fails = length == strlen(victim) && strncmp(function, victim, length) == 0 &&
                 (++calls == fatal_call || fatal_call == 0);

    failures += fails;
    return fails;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = error == EMU_FAILURE ? "CUDA_ERROR_UNKNOWN" : "CUDA_ERROR_OTHER";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == EMU_FAILURE ? "injected failure" : "emulated error";
    return CUDA_SUCCESS;
}
