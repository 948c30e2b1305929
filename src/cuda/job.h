/* What the GPU's kernels are asked to do. They use the codec's packings, and give the codec's
 * bytes. This file is read as C and as CUDA C++. */
#ifndef WN_CUDA_JOB_H
#define WN_CUDA_JOB_H

#include "codec/codec.h"

enum {
    WN_JOB_THREADS = 256, /* in a block, which takes one chunk */
    WN_JOB_TERMS_MAX = 8,
};

/* The caller's buffers, of any alignment. Chunks are cut as agg/mem/buffer.h says. */
typedef struct {
    const uint8_t *source;
    uint8_t *target; /* the source, when in place */
    uint64_t bytes;
    uint64_t drop_limit; /* as for the codec's drop(), of the source; 0 drops nothing */
    uint32_t chunk_bytes;
    uint32_t type; /* a wn_type_t */
} wn_job_buffer_t;

typedef enum {
    WN_ENTRY_STORED,
    WN_ENTRY_KEPT,    /* its data is in the job's keep instead */
    WN_ENTRY_MISSING, /* there was no room for its data */
} wn_entry_state_t;

/* Describes one packed chunk. */
typedef struct __attribute__((aligned(16))) {
    uint32_t chunk;
    uint32_t offset; /* of its data; a multiple of WN_LINE_BYTES */
    uint16_t size;
    uint16_t words; /* that are not zero */
    uint8_t packing;
    uint8_t pages;
    uint16_t state : 2;
    uint16_t dropped : 14; /* words */
} wn_entry_t;

/* Some chunks' packed chunks. A packed chunk takes its size rounded up to whole lines, in no set
 * order. */
typedef struct {
    wn_entry_t *entries;
    uint8_t *data;
} wn_batch_t;

/* Of all that has been packed since they were allocated. */
typedef struct {
    unsigned long long words;
    unsigned long long dropped; /* words */
    unsigned long long bytes;   /* of room, whether or not there was any */
} wn_job_totals_t;

/* Scans and packs some chunks of the source, one for each block. */
typedef struct {
    wn_job_buffer_t buffer;
    uint32_t first_chunk;
    uint32_t capacity; /* of the batch's data, and of the keep */
    wn_batch_t batch;
    uint8_t *keep; /* or NULL; takes the packed chunks from keep_bytes up, at their offsets */
    wn_job_totals_t *totals; /* or NULL */
    uint32_t keep_bytes;
    uint32_t gap;      /* bytes, in whole lines, left free before each packed chunk that has data */
    uint32_t turn;     /* set by the device: the cursor to use, while the other is cleared */
    uint32_t *cursors; /* set by the device */
} wn_pack_job_t;

/* Block i adds entry i of each term, in order from +0, and writes the chunk of the target that they
 * name. A term with no entries stands for the source; at least one has them. One term alone
 * unpacks. Only chunks equal to @share modulo @shares are added: the others are cleared. */
typedef struct {
    wn_job_buffer_t buffer;
    wn_batch_t terms[WN_JOB_TERMS_MAX];
    uint32_t term_count;
    uint32_t share;
    uint32_t shares;
} wn_add_job_t;

#endif
