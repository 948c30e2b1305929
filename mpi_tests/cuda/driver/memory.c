/* Emulates each kind of memory. A device address is mapped with no access, so that the host faults
 * on it. The bytes are in a memfd, which is mapped elsewhere for the streams, and by other
 * processes for IPC. */
#include "mpi_tests/cuda/driver/driver.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEVICE_BYTES ((size_t)1 << 40)
#define DIRTY_BYTES  (256 * WN_KIB) /* junk in new memory; filling it all would be slow */

typedef enum { KIND_DEVICE, KIND_POOL, KIND_MAPPED, KIND_MANAGED, KIND_PINNED } kind_t;

/* Also serves as an IPC handle. */
typedef struct {
    size_t size;
    pid_t process;
    int file;
} origin_t;

typedef struct block {
    struct block *next;
    kind_t kind;
    CUcontext context;
    origin_t origin;
    uint8_t *address;
    uint8_t *bytes;
} block_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block_t *blocks;

static uint8_t *map_file(origin_t origin, int access)
{
    void *memory = mmap(NULL, origin.size, access, MAP_SHARED, origin.file, 0);

    emu_require(memory != MAP_FAILED, "mmap failed");
    return memory;
}

static bool is_for_host(kind_t kind)
{
    return kind == KIND_MANAGED || kind == KIND_PINNED;
}

static block_t *block_register(block_t *block)
{
    pthread_mutex_lock(&lock);
    block->next = blocks;
    blocks = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static block_t *block_add(kind_t kind, origin_t origin)
{
    block_t *block = emu_allocate(sizeof *block);

    *block = (block_t){.kind = kind, .context = emu_current(), .origin = origin};
    block->bytes = map_file(origin, PROT_READ | PROT_WRITE);
    block->address = is_for_host(kind) ? block->bytes : map_file(origin, PROT_NONE);
    return block_register(block);
}

static CUresult block_create(const char *function, kind_t kind, size_t size, CUdeviceptr *address)
{
    if (emu_fails(function)) {
        return EMU_FAILURE;
    }

    origin_t origin = {size, getpid(), memfd_create("emulated-cuda", MFD_CLOEXEC)};
    emu_require(origin.file >= 0 && ftruncate(origin.file, (off_t)size) == 0, "no memfd");

    block_t *block = block_add(kind, origin);
    memset(block->bytes, 0xdb, WN_MIN(size, DIRTY_BYTES));
    *address = (CUdeviceptr)block->address;
    return CUDA_SUCCESS;
}

/* The link to the block that holds @address, or the list's end. Call it under the lock. */
static block_t **block_link(const void *address)
{
    block_t **link = &blocks;

    while (*link != NULL &&
           (uintptr_t)address - (uintptr_t)(*link)->address >= (*link)->origin.size) {
        link = &(*link)->next;
    }
    return link;
}

static block_t *block_find(const void *address)
{
    pthread_mutex_lock(&lock);
    block_t *block = *block_link(address);
    pthread_mutex_unlock(&lock);
    return block;
}

static CUresult block_destroy(const void *address)
{
    emu_streams_finish(emu_current());
    pthread_mutex_lock(&lock);
    block_t **link = block_link(address);
    block_t *block = *link;
    if (block != NULL) {
        *link = block->next;
    }
    pthread_mutex_unlock(&lock);
    if (block == NULL) {
        return CUDA_ERROR_INVALID_VALUE;
    }

    if (block->address != block->bytes) {
        munmap(block->address, block->origin.size);
    }
    munmap(block->bytes, block->origin.size);
    close(block->origin.file);
    free(block);
    return CUDA_SUCCESS;
}

bool emu_is_pageable(const void *address)
{
    return block_find(address) == NULL;
}

void *emu_reach(CUcontext context, const void *address, size_t size)
{
    const block_t *block = block_find(address);

    if (block == NULL) {
        emu_require(context == NULL, "a kernel cannot reach memory that is not CUDA's");
        return (void *)address;
    }

    size_t offset = (const uint8_t *)address - block->address;
    emu_require(size <= block->origin.size - offset, "an access overruns its allocation");
    emu_require(context == NULL || context == block->context || is_for_host(block->kind),
                "a kernel cannot reach the memory of another context");
    return block->bytes + offset;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    return block_create(__func__, KIND_DEVICE, bytesize, dptr);
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, WN_UNUSED CUstream hStream)
{
    return block_create(__func__, KIND_POOL, bytesize, dptr);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, WN_UNUSED unsigned flags)
{
    return block_create(__func__, KIND_MANAGED, bytesize, dptr);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, WN_UNUSED unsigned Flags)
{
    CUdeviceptr address = 0;
    CUresult result = block_create(__func__, KIND_PINNED, bytesize, &address);

    *pp = (void *)address;
    return result;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, WN_UNUSED unsigned Flags)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }

    block_t *block = emu_allocate(sizeof *block);
    *block = (block_t){.kind = KIND_PINNED, .origin.size = bytesize, .address = p, .bytes = p};
    block->context = emu_current();
    block_register(block);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, WN_UNUSED unsigned Flags)
{
    *pdptr = (CUdeviceptr)p;
    return emu_is_pageable(p) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    return block_destroy((void *)dptr);
}

CUresult cuMemFreeHost(void *p)
{
    return block_destroy(p);
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    *free = *total = DEVICE_BYTES;
    pthread_mutex_lock(&lock);
    for (const block_t *block = blocks; block != NULL; block = block->next) {
        *free -= block->kind != KIND_PINNED ? block->origin.size : 0;
    }
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static void block_describe(const block_t *block, CUpointer_attribute attribute, void *value)
{
    if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT) {
        *(CUcontext *)value = block == NULL || block->kind == KIND_POOL ? NULL : block->context;
    } else if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
        *(int *)value = block == NULL ? CU_DEVICE_INVALID : block->context->device;
    } else {
        emu_require(attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE, "an unknown attribute");
        *(unsigned *)value = block == NULL                ? 0
                             : block->kind == KIND_PINNED ? CU_MEMORYTYPE_HOST
                                                          : CU_MEMORYTYPE_DEVICE;
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): CUDA sets the signature. */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    if (!emu_is_initialised()) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    for (unsigned i = 0; i < numAttributes; i++) {
        block_describe(block_find((void *)ptr), attributes[i], data[i]);
    }
    return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    const block_t *block = block_find((void *)dptr);

    if (block == NULL || block->kind != KIND_DEVICE) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *pHandle = (CUipcMemHandle){0};
    memcpy(pHandle, &block->origin, sizeof block->origin);
    return emu_fails(__func__) ? EMU_FAILURE : CUDA_SUCCESS;
}

static block_t *block_find_mapped(origin_t origin)
{
    pthread_mutex_lock(&lock);
    block_t *block = blocks;
    while (block != NULL &&
           !(block->context == emu_current() && block->origin.process == origin.process &&
             block->origin.file == origin.file)) {
        block = block->next;
    }
    pthread_mutex_unlock(&lock);
    return block;
}

static block_t *block_map(origin_t origin)
{
    origin_t opened = origin;
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/fd/%d", origin.process, origin.file);
    opened.file = open(path, O_RDWR | O_CLOEXEC);
    emu_require(opened.file >= 0, "an IPC handle names no memory");

    block_t *block = block_add(KIND_MAPPED, opened);
    close(opened.file);
    block->origin = origin;
    return block;
}

/* A context that opens a handle again gets the same address. */
CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, WN_UNUSED unsigned Flags)
{
    origin_t origin;

    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    memcpy(&origin, &handle, sizeof origin);
    emu_require(origin.process != getpid(), "a process cannot open its own IPC handle");

    const block_t *block = block_find_mapped(origin);
    *pdptr = (CUdeviceptr)(block != NULL ? block : block_map(origin))->address;
    return CUDA_SUCCESS;
}
