/*
 * Buffers in each kind of memory, through CUDA's driver alone, so that a program runs alike on a
 * GPU and on the emulation. No context is current between these calls, unless a case sets one.
 */
#ifndef WN_TEST_CUDA_GPU_H
#define WN_TEST_CUDA_GPU_H

#include <cuda.h>

#include "mpi_tests/support/harness.h"

/* Aborts the job if the call fails. */
#define GPU_CALL(function, ...) gpu_check(function(__VA_ARGS__), #function)

typedef enum {
    GPU_DEVICE,
    GPU_MANAGED,
    GPU_POOL,
    GPU_ELSEWHERE, /* device memory of gpu_other_context() */
    GPU_PINNED,
    GPU_HOST,
    GPU_MEMORIES
} gpu_memory_t;

/* It starts dirty, and lies between guard bytes. */
typedef struct {
    gpu_memory_t memory;
    CUcontext context;
    unsigned char *data;
    size_t size;
    size_t lead; /* guard bytes before the data */
} gpu_buffer_t;

void gpu_check(CUresult result, const char *function);

/* The primary context of the first GPU. */
CUcontext gpu_context(void);

/* A context that is not primary, on the last GPU. The second function replaces it. */
CUcontext gpu_other_context(void);
void gpu_renew_other_context(void);

void gpu_enter(CUcontext context);
void gpu_leave(void);

const char *gpu_memory_name(gpu_memory_t memory);

static inline bool gpu_is_on_device(gpu_memory_t memory)
{
    return memory < GPU_PINNED;
}

/* The data starts @skew bytes past an aligned address. */
gpu_buffer_t gpu_buffer_create(gpu_memory_t memory, size_t size, size_t skew);
void gpu_buffer_destroy(gpu_buffer_t *buffer);

/* On a device, these use the default stream, and wait for no other. */
void gpu_buffer_write(const gpu_buffer_t *buffer, const void *bytes);

/* The offset of the first byte that differs from @bytes, or the size if none does. */
size_t gpu_buffer_compare(const gpu_buffer_t *buffer, const void *bytes);
bool gpu_buffer_is_intact(const gpu_buffer_t *buffer);

#endif
