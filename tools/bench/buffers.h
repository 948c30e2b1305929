/* The bench's memory. Inputs are made and results are read in host memory; only this module
 * touches the buffers that MPI is given, so only it knows where those live. */
#ifndef WN_BENCH_BUFFERS_H
#define WN_BENCH_BUFFERS_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *input;    /* host: this rank's input for the round */
    void *expected; /* host: the right sum; NULL unless results are checked */
    void *send;     /* for MPI; NULL in place */
    void *receive;  /* for MPI */
} wn_bench_buffers_t;

/* The caller frees the buffers whether or not this succeeds. */
wn_status_t wn_bench_buffers_alloc(wn_bench_buffers_t *buffers, size_t bytes, bool in_place,
                                   bool check);
void wn_bench_buffers_free(wn_bench_buffers_t *buffers);

/* Readies one call: puts `input` where MPI reads it, and dirties a separate receive buffer. */
void wn_bench_buffers_load(const wn_bench_buffers_t *buffers, size_t bytes);

/* The last call's result in host memory, valid until the next load. */
const void *wn_bench_buffers_result(const wn_bench_buffers_t *buffers);

#endif
