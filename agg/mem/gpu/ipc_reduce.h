/* An IPC reduce adds the device buffers of a host's ranks on their GPUs. Each rank packs a part of
 * its input into its arena, which the others have mapped, and each then adds straight from all the
 * arenas. An arena has two halves, so one step packs a part and adds the part before it:
 *
 *   step 0         step 1               step 2
 *   pack 0    |    add 0, pack 1   |    add 1       | ...
 *
 * The ranks vote after each step (agg/coll/phase/ipc_reduce.c). On sparse data that costs more than
 * the step, so parts start out long, in the hope that they pack small. If one overflows the arena
 * of any rank, all pack it again, and go on in parts that are short enough to fit even if dense. */
#ifndef WN_AGG_MEM_GPU_IPC_REDUCE_H
#define WN_AGG_MEM_GPU_IPC_REDUCE_H

#include "agg/mem/gpu/batch.h"

typedef struct {
    struct {
        uint8_t data[64 * WN_MIB + WN_CHUNK_BYTES];
        wn_entry_t entries[WN_BATCH_CHUNKS];
    } half[2];
    wn_job_totals_t totals;
} wn_arena_t;

typedef struct {
    wn_arena_t *arenas[WN_JOB_TERMS_MAX]; /* by position, as we address them */
    unsigned members;
    unsigned position;

    /* Other groups have yet to be added. So each member adds only its share of the chunks, and
     * clears the rest. The pipeline then adds zeros to the group's sum, which keeps its bits. */
    bool is_partial;
} wn_ipc_reduce_t;

/* The progress of one sum through an IPC reduce. */
typedef struct {
    const wn_ipc_reduce_t *reduce;
    wn_device_t *device;
    wn_buffer_t buffer;
    size_t part_chunks;
    unsigned half; /* that the next part goes to */
    size_t added;  /* chunks */
    size_t packed;
    size_t packing;
    wn_job_totals_t totals; /* of our parts that fitted */
    wn_job_totals_t part;
    wn_job_totals_t *seen; /* the arena's totals, as last read */
} wn_ipc_reduce_run_t;

/* @seen goes with our arena, and starts at zero. */
void wn_ipc_reduce_begin(wn_ipc_reduce_run_t *run, const wn_ipc_reduce_t *reduce,
                         wn_device_t *device, const wn_call_t *call, wn_job_totals_t *seen);

/* Queues a step's work on the GPU. A rank with no local peers has none, but keeps in step. */
void wn_ipc_reduce_queue(wn_ipc_reduce_run_t *run);

/* Call it once that work is done. Returns whether our part has fitted in the arena. */
bool wn_ipc_reduce_has_fitted(wn_ipc_reduce_run_t *run);

/* Ends a step, and returns whether there is another. */
bool wn_ipc_reduce_advance(wn_ipc_reduce_run_t *run, bool have_all_fitted);

#endif
