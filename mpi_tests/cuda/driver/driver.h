/* An emulated libcuda.so.1 for machines with no GPU, covering the calls that Winnow and its tests
 * make. It is stricter than the real one: host access to device memory faults, work is done as late
 * as CUDA allows, and any misuse aborts. Each function here may be called from any thread. */
#ifndef WN_TEST_CUDA_DRIVER_H
#define WN_TEST_CUDA_DRIVER_H

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "cuda/job.h"
#include "mpi_tests/cuda/driver/faults.h"

enum { EMU_DEVICES = 2 };

struct CUctx_st {
    unsigned long long id;
    CUdevice device;
    CUstream legacy;
};

/* Something to be done on a stream. */
typedef struct emu_work {
    struct emu_work *next;
    void (*run)(const struct emu_work *work);
    CUcontext context;
    union {
        struct {
            void *target;
            const void *source;
            size_t size;
            unsigned char value;
        } bytes;
        struct {
            CUstream stream;
            uint64_t ticket;
        } wait;
        struct {
            CUhostFn function;
            void *argument;
        } call;
        struct {
            unsigned blocks;
            wn_pack_job_t pack;
            wn_add_job_t add;
        } kernel;
    };
} emu_work_t;

/* faults.c */
_Noreturn void emu_abort(const char *cause);
void *emu_allocate(size_t size); /* the memory is zeroed */
bool emu_fails(const char *function);

static inline void emu_require(bool holds, const char *cause)
{
    if (!holds) {
        emu_abort(cause);
    }
}

/* context.c */
bool emu_is_initialised(void);
CUcontext emu_current(void);

/* memory.c. emu_reach() translates @address to where work in @context really finds the bytes. A
 * copy can reach all memory, and passes NULL for @context. */
void *emu_reach(CUcontext context, const void *address, size_t size);
bool emu_is_pageable(const void *address);

/* stream.c. A stream may be given by any of the default stream's names. */
CUstream emu_stream_create(CUcontext context);
void emu_stream_queue(CUstream stream, emu_work_t work);
void emu_stream_finish(CUstream stream);
void emu_streams_finish(CUcontext context);

#endif
