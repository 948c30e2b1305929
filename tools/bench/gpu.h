/* The bench's GPU. CUDA's driver is loaded at run time and declared by hand, so that one binary
 * builds without the toolkit and starts on hosts without a GPU. Every call has finished its work
 * when it returns. */
#ifndef WN_BENCH_GPU_H
#define WN_BENCH_GPU_H

#include "base/log.h"
#include "base/status.h"

#include <stddef.h>

typedef enum { WN_BENCH_GPU_DEVICE, WN_BENCH_GPU_MANAGED, WN_BENCH_GPU_PINNED } wn_bench_gpu_kind_t;

/* Call this before the others. It makes a GPU current for the rest of the process; a host's ranks
 * are assigned its GPUs round-robin. */
wn_status_t wn_bench_gpu_open(int local_rank, wn_cause_t *cause);

/* Returns NULL if there is no room. */
void *wn_bench_gpu_alloc(wn_bench_gpu_kind_t kind, size_t bytes);
void wn_bench_gpu_free(wn_bench_gpu_kind_t kind, void *memory);

/* These end the job if they fail, since the other ranks are about to wait for this one. */
void wn_bench_gpu_copy(void *target, const void *source, size_t bytes);
void wn_bench_gpu_fill(void *target, unsigned char value, size_t bytes);

/* Moves the pages of managed memory to the GPU, if it can be asked to. */
void wn_bench_gpu_prefetch(const void *memory, size_t bytes);

#endif
