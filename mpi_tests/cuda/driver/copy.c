/* Emulates copies and fills. They are asynchronous unless CUDA promises otherwise. */
#include "mpi_tests/cuda/driver/driver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void run_copy(const emu_work_t *work)
{
    size_t size = work->bytes.size;

    memcpy(emu_reach(NULL, work->bytes.target, size), emu_reach(NULL, work->bytes.source, size),
           size);
}

static void run_copy_of_snapshot(const emu_work_t *work)
{
    run_copy(work);
    free((void *)work->bytes.source);
}

/* The caller may reuse pageable memory on return, although the copy from it may not have reached
 * the device. */
static void copy(void *target, const void *source, size_t size, CUstream stream)
{
    emu_work_t work = {.run = run_copy, .bytes = {target, source, size}};
    bool waits = emu_is_pageable(target) || (emu_is_pageable(source) && size > WN_MIB);

    if (!waits && emu_is_pageable(source)) {
        work.run = run_copy_of_snapshot;
        work.bytes.source = memcpy(emu_allocate(size), source, size);
    }
    emu_stream_queue(stream, work);
    if (waits) {
        emu_stream_finish(stream);
    }
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    copy((void *)dst, (void *)src, ByteCount, hStream);
    return CUDA_SUCCESS;
}

/* This serves only pageable and device memory. With any other kind, the real driver always
 * waits. */
CUresult cuMemcpy(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount)
{
    copy((void *)dst, (void *)src, ByteCount, NULL);
    return CUDA_SUCCESS;
}

/* Zeroing is done by releasing the pages, which avoids touching the large arenas that a test hardly
 * uses. */
static void run_fill(const emu_work_t *work)
{
    uint8_t *bytes = emu_reach(work->context, work->bytes.target, work->bytes.size);
    size_t whole = work->bytes.size / WN_MIB * WN_MIB;
    size_t done = work->bytes.value == 0 && madvise(bytes, whole, MADV_REMOVE) == 0 ? whole : 0;

    memset(bytes + done, work->bytes.value, work->bytes.size - done);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    emu_stream_queue(hStream,
                     (emu_work_t){.run = run_fill, .bytes = {(void *)dstDevice, NULL, N, uc}});
    return CUDA_SUCCESS;
}
