/* The memory that a team's pipelines work in. One pipeline at a time uses it, and its size does not
 * depend on the buffer's. */
#ifndef WN_AGG_COLL_WORKSPACE_H
#define WN_AGG_COLL_WORKSPACE_H

#include "agg/coll/chunk_ring.h"
#include "agg/mem/host_mem.h"
#include "agg/proto/proto.h"
#include "agg/proto/send_batch.h"

typedef struct {
    const wn_schedule_t *schedule;
    const wn_codec_t *codec;
    wn_proto_t *proto;

    wn_ring_t ring;
    wn_send_batch_t *batches; /* one for each fanout */
    wn_queue_t *down_queues;  /* for each peer, its messages of the down flow that wait for us */
    void *scratch;            /* one chunk, for the sum of a lower tier */
    wn_host_mem_t host_mem;
    uint64_t activity; /* rises with any work */
} wn_workspace_t;

/* The schedule and the protocol state must outlive it. All zeros may be cleaned up too. */
wn_status_t wn_workspace_init(wn_workspace_t *workspace, const wn_schedule_t *schedule,
                              const wn_codec_t *codec, wn_proto_t *proto);
void wn_workspace_cleanup(wn_workspace_t *workspace);

/* Releases all that a pipeline of @chunks has left behind, however far it got. */
void wn_workspace_reset(wn_workspace_t *workspace, size_t chunks);

#endif
