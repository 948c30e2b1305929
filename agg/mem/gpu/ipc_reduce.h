/* An IPC reduce adds the device buffers of a host's ranks on their GPUs. Each rank packs a part of
 * its input into its arena, which the others have mapped, and each then adds straight from all the
 * arenas. An arena has two halves, so one round packs a part and adds the one before:
 *
 *   round 0        round 1              round 2
 *   pack 0    |    add 0, pack 1   |    add 1       | ...
 *
 * The owner must see that all members have done a round before any starts the next. That costs more
 * than the round's work on sparse data, so parts start out long, in the hope that they pack small.
 * Once one has not fitted on some member, it is packed again, and the rest too, in parts that must.
 */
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

    /* Other groups have yet to be added. So each member makes only its share of the chunks, and
     * clears the rest: the engine then finds the group's sum already made, with the same bits. */
    bool is_partial;
} wn_ipc_reduce_t;

/* One call's way through an IPC reduce. */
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

/* Queues a round's work. A rank with no local peers has none, but keeps in step. */
void wn_ipc_reduce_queue(wn_ipc_reduce_run_t *run);

/* Once that work is done: whether our part has fitted. */
bool wn_ipc_reduce_has_fitted(wn_ipc_reduce_run_t *run);

/* Ends a round, and says whether there is another. */
bool wn_ipc_reduce_advance(wn_ipc_reduce_run_t *run, bool have_all_fitted);

#endif
