#include "agg/coll/workspace.h"

#include <stdlib.h>

wn_status_t wn_workspace_init(wn_workspace_t *workspace, const wn_schedule_t *schedule,
                              const wn_codec_t *codec, wn_proto_t *proto)
{
    *workspace = (wn_workspace_t){.schedule = schedule, .codec = codec, .proto = proto};
    workspace->batches = calloc(schedule->fanout_count + 1, sizeof *workspace->batches);
    workspace->down_queues = calloc(schedule->neighbour_count + 1, sizeof *workspace->down_queues);
    workspace->scratch = aligned_alloc(WN_LINE_BYTES, WN_CHUNK_BYTES);
    if (workspace->batches == NULL || workspace->down_queues == NULL ||
        workspace->scratch == NULL || wn_ring_init(&workspace->ring, schedule) != WN_OK ||
        wn_host_mem_init(&workspace->host_mem, codec, WN_RING_CHUNKS, schedule->is_on_one_host) !=
            WN_OK) {
        wn_workspace_cleanup(workspace);
        return WN_ERR_NO_MEMORY;
    }
    for (size_t i = 0; i < schedule->fanout_count; i++) {
        workspace->batches[i].fanout = &schedule->fanouts[i];
    }
    return WN_OK;
}

void wn_workspace_cleanup(wn_workspace_t *workspace)
{
    wn_host_mem_cleanup(&workspace->host_mem);
    wn_ring_cleanup(&workspace->ring);
    free(workspace->scratch);
    free(workspace->down_queues);
    free(workspace->batches);
    *workspace = (wn_workspace_t){0};
}

void wn_workspace_reset(wn_workspace_t *workspace, size_t chunks)
{
    wn_ring_reset(&workspace->ring, chunks);
    for (size_t i = 0; i < workspace->schedule->fanout_count; i++) {
        wn_send_batch_discard(&workspace->batches[i]);
    }
    for (size_t i = 0; i < workspace->schedule->neighbour_count; i++) {
        wn_recv_desc_release_all(&workspace->down_queues[i]);
    }
}
