/* The state of one pipeline, and what its up and down halves share. pipeline.h explains it. */
#ifndef WN_AGG_COLL_PIPELINE_STATE_H
#define WN_AGG_COLL_PIPELINE_STATE_H

#include "agg/coll/algo_switch.h"
#include "agg/coll/workspace.h"

enum { WN_RUN_CHUNKS = 8, WN_RUNS_MAX = 16 };

/* The runs of our input that the network may still be reading: see zero_copy.h. */
typedef struct {
    wn_packet_t *packet; /* held, so that we can tell when nobody else has it */
    size_t first_chunk;
} wn_run_t;

typedef struct {
    wn_run_t run[WN_RUNS_MAX];
    size_t started;
    size_t done;
} wn_runs_t;

typedef struct {
    wn_workspace_t *workspace;
    const wn_schedule_t *schedule; /* these four are the workspace's */
    const wn_codec_t *codec;
    wn_ring_t *ring;
    wn_send_queue_t *tx;

    wn_buffer_t buffer;
    wn_mem_t *mem;
    const wn_route_table_t *table;
    wn_algo_t algo;
    bool may_switch; /* from the direct exchange to the tree */
    wn_algo_switch_t algo_switch;

    /* Runs start only once all have agreed, because a peer that has failed would not take them. */
    bool allows_zero_copy;
    bool have_all_agreed;
    wn_runs_t runs;

    /* The cursors. The third, the first chunk that is not finished, is the ring's base. */
    size_t read;                      /* the next chunk of our input */
    size_t added[WN_PLAN_MAX_LEVELS]; /* the next chunk of each tier */
} wn_pipeline_t;

static inline const wn_route_t *wn_pipeline_route(const wn_pipeline_t *pipeline, size_t chunk)
{
    return wn_schedule_route(pipeline->schedule, pipeline->table, pipeline->algo, chunk);
}

/* Whether it runs a direct exchange that may still give way to the tree. */
static inline bool wn_pipeline_may_switch(const wn_pipeline_t *pipeline)
{
    return pipeline->may_switch && pipeline->algo == WN_ALGO_DIRECT;
}

/* Whether a peer's record is well formed, so that the codec may trust it. */
static inline bool wn_pipeline_check(const wn_pipeline_t *pipeline, size_t chunk,
                                     const wn_packed_t *packed)
{
    return chunk < pipeline->buffer.chunks &&
           pipeline->codec->check(packed, wn_buffer_lines(&pipeline->buffer, chunk));
}

/* Logs that @desc has a bad record, and returns the error. */
wn_status_t wn_pipeline_malformed(const wn_recv_desc_t *desc);

#endif
