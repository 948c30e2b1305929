/* The pipeline moves one call's data. It never blocks: each stage does what it can and returns.
 *
 *   source --> read --> add, tier 0 --> add, tier 1 --> ... --> target
 *               |        ^     |         ^     |                 ^   |
 *               v        |     v         |     v                 |   v
 *             parent  children parent children parent       parent   children
 *
 * A chunk leaves the chain at the first tier where another rank is its adder, and comes back as a
 * whole sum. Each stage has its own rising cursor, and takes its chunks in order. That is why
 * credits cannot deadlock: whatever holds a credit that the lowest unfinished chunk needs is a
 * lower chunk, and so is finished. */
#ifndef WN_AGG_COLL_PIPELINE_H
#define WN_AGG_COLL_PIPELINE_H

#include "agg/coll/algo_switch.h"
#include "agg/coll/chunk_ring.h"
#include "agg/mem/host_mem.h"
#include "agg/proto/send_batch.h"

typedef struct {
    const wn_schedule_t *schedule;
    const wn_codec_t *codec;
    wn_peers_t *peers;
    wn_send_batch_t *batches; /* one for each fanout */
    void *scratch;            /* a chunk, for the sum of a lower tier */
    wn_ring_t ring;
    wn_buffer_t buffer;
    wn_host_mem_t host_mem;
    wn_mem_t *mem; /* the call's; NULL between calls */

    const wn_route_table_t *table;
    bool is_streaming; /* packs round the caches */
    wn_algo_t algo;
    wn_algo_switch_t algo_switch;
    size_t read;                      /* the next chunk of our input */
    size_t added[WN_PLAN_MAX_LEVELS]; /* the next chunk of each tier */
    uint64_t steps;                   /* rises with any work */

    /* Of the call that has ended. */
    wn_input_stats_t input_stats;
    wn_finished_t finished;
} wn_pipeline_t;

wn_status_t wn_pipeline_init(wn_pipeline_t *pipeline, const wn_schedule_t *schedule,
                             const wn_codec_t *codec, wn_peers_t *peers);
void wn_pipeline_cleanup(wn_pipeline_t *pipeline);

void wn_pipeline_begin(wn_pipeline_t *pipeline, const wn_call_t *call);

/* For an aggregator: the chunks below @chunk are not its concern. */
void wn_pipeline_skip_to(wn_pipeline_t *pipeline, size_t chunk);

/* Whether the call has come to an algorithm that goes through aggregators. */
static inline bool wn_pipeline_uses_aggregators(const wn_pipeline_t *pipeline)
{
    return pipeline->table->uses_aggregators && pipeline->algo == WN_ALGO_TREE;
}

/* The first part of wn_pipeline_progress(): reads a burst of chunks. WN_IN_PROGRESS if it stalls.
 */
wn_status_t wn_pipeline_read(wn_pipeline_t *pipeline);

/* Takes a data descriptor, and the caller's hold on it. */
wn_status_t wn_pipeline_receive(wn_pipeline_t *pipeline, wn_recv_desc_t *desc);

/* Does a bounded amount of work. WN_OK once the target is complete and all has been sent. */
wn_status_t wn_pipeline_progress(wn_pipeline_t *pipeline);

/* Lets go of all that the call holds, whether or not it is complete. */
void wn_pipeline_end(wn_pipeline_t *pipeline);

#endif
