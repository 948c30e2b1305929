/* The bench's memory. Inputs are made and results are read in host memory; only this module
 * touches the buffers that MPI is given, so only it knows where those live. */
#ifndef WN_BENCH_BUFFERS_H
#define WN_BENCH_BUFFERS_H

#include "base/status.h"
#include "tools/bench/options.h"

typedef struct {
    void *send; /* NULL in place */
    void *receive;
} wn_bench_pair_t;

typedef struct {
    wn_bench_accelerator_t accelerator;
    void *input;            /* host: this rank's input for the round */
    void *expected;         /* host: the right sum; NULL unless results are checked */
    wn_bench_pair_t call;   /* for MPI: on the accelerator, if there is one */
    wn_bench_pair_t pinned; /* host copies of those; NULL without an accelerator */
} wn_bench_buffers_t;

/* With an accelerator, the GPU must be open. The caller frees the buffers whether or not this
 * succeeds. */
wn_status_t wn_bench_buffers_alloc(wn_bench_buffers_t *buffers, const wn_bench_options_t *options);
void wn_bench_buffers_free(wn_bench_buffers_t *buffers);

/* Readies one call: puts `input` where MPI reads it, and dirties a separate receive buffer. */
void wn_bench_buffers_load(const wn_bench_buffers_t *buffers, size_t bytes);

/* Copy a call's input from the GPU to `pinned`, and its result back. */
void wn_bench_buffers_stage_in(const wn_bench_buffers_t *buffers, size_t bytes);
void wn_bench_buffers_stage_out(const wn_bench_buffers_t *buffers, size_t bytes);

/* The last call's result in host memory, valid until the next load. */
const void *wn_bench_buffers_result(const wn_bench_buffers_t *buffers, size_t bytes);

#endif
