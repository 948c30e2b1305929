/* The arguments of the GPU's kernels. The kernels use the codec's packings, and produce the same
 * bytes as the codec. This file is compiled both as C and as CUDA C++. */
#ifndef WN_CUDA_JOB_H
#define WN_CUDA_JOB_H

#include "codec/codec.h"

enum {
    WN_JOB_THREADS = 256, /* threads in a block; each block handles one chunk */
    WN_JOB_TERMS_MAX = 8,
};

/* The caller's buffers, of any alignment. Chunks are cut as agg/mem/buffer.h says. */
typedef struct {
    const uint8_t *source;
    uint8_t *target; /* the source, when in place */
    uint64_t bytes;
    uint64_t drop_limit; /* applied to the source as by the codec's drop(); 0 drops nothing */
    uint32_t chunk_bytes;
    uint32_t type; /* a wn_type_t */
} wn_job_buffer_t;

typedef enum {
    WN_ENTRY_STORED,
    WN_ENTRY_KEPT,    /* its data is in the job's @keep buffer, not in the batch */
    WN_ENTRY_MISSING, /* there was no room for its data */
} wn_entry_state_t;

/* Describes one packed chunk. */
typedef struct __attribute__((aligned(16))) {
    uint32_t chunk;
    uint32_t offset; /* of its data; a multiple of WN_LINE_BYTES */
    uint16_t size;
    uint16_t words; /* non-zero words */
    uint8_t packing;
    uint8_t pages;
    uint16_t state : 2;
    uint16_t dropped : 14; /* words */
} wn_entry_t;

/* A batch of packed chunks. Their data is in no fixed order, and each takes its size rounded up to
 * whole lines. */
typedef struct {
    wn_entry_t *entries;
    uint8_t *data;
} wn_batch_t;

/* Running totals over everything that has been packed since they were allocated. */
typedef struct {
    unsigned long long words;
    unsigned long long dropped; /* words */
    unsigned long long bytes;   /* room requested, whether or not it was available */
} wn_job_totals_t;

/* Scans and packs some chunks of the source, one for each block. */
typedef struct {
    wn_job_buffer_t buffer;
    uint32_t first_chunk;
    uint32_t capacity; /* bytes in batch.data, and also in @keep */
    wn_batch_t batch;
    uint8_t *keep; /* optional; chunks of @keep_bytes or more go here, at the same offsets */
    wn_job_totals_t *totals; /* optional */
    uint32_t keep_bytes;
    uint32_t gap;      /* bytes, in whole lines, left free before each packed chunk that has data */
    uint32_t turn;     /* set by the device: which cursor to use; the other one is cleared */
    uint32_t *cursors; /* set by the device: two counters of the bytes used in the batch */
} wn_pack_job_t;

/* Block i adds entry i of each term, in order from +0, and writes the chunk of the target that
 * those entries name. A term whose entries are NULL stands for the source buffer, and at least one
 * term must have entries. With a single term the kernel simply unpacks. Only the chunks whose index
 * modulo @shares equals @share are added; the others are cleared. */
typedef struct {
    wn_job_buffer_t buffer;
    wn_batch_t terms[WN_JOB_TERMS_MAX];
    uint32_t term_count;
    uint32_t share;
    uint32_t shares;
} wn_add_job_t;

#endif
