#include "agg/local/host.h"

#include "base/serial.h"

#include <stdlib.h>

static const struct {
    size_t bytes;

    /* A team's own buffer is free this many sums later, with no need to look at the other ranks. An
     * eager buffer is written before the ranks have met in the new sum, and a bulk buffer after. */
    unsigned lag;

    /* Taking another team's buffer costs a cache miss for each of its ranks. So up to this many are
     * made first, and a few communicators that take turns each keep their own. */
    unsigned plenty;
} kinds[WN_LOCAL_BUFFER_KINDS] = {
    [WN_LOCAL_EAGER] = {WN_LOCAL_EAGER_PAIR_BYTES, 2, 8},
    [WN_LOCAL_BULK] = {WN_LOCAL_INPUT_RING_BYTES + WN_LOCAL_SUM_RING_BYTES, 1, 1},
};

static_assert(2 * WN_LOCAL_EAGER_BYTES <= WN_LOCAL_EAGER_PAIR_BYTES, "room for a result too");

void wn_local_host_init(wn_local_host_t *host, wn_shm_segment_t *segment, int ranks,
                        const wn_codec_t *codec)
{
    *host = (wn_local_host_t){
        .segment = segment, .codec = codec, .ranks = ranks, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void workspace_destroy(wn_local_workspace_t *workspace)
{
    if (workspace != NULL) {
        wn_host_mem_cleanup(&workspace->mem);
        free(workspace->scratch);
        free(workspace);
    }
}

static wn_local_workspace_t *workspace_create(const wn_local_host_t *host)
{
    wn_local_workspace_t *workspace =
        calloc(1, sizeof *workspace + host->ranks * sizeof *workspace->rings);

    if (workspace == NULL) {
        return NULL;
    }
    if (wn_host_mem_init(&workspace->mem, host->codec, WN_LOCAL_WINDOW_MAX, true) != WN_OK ||
        (host->ranks > WN_PLAN_RADIX &&
         (workspace->scratch = aligned_alloc(WN_LINE_BYTES, (size_t)(WN_LOCAL_LEVELS_MAX - 1) *
                                                                WN_PLAN_RADIX * WN_CHUNK_BYTES)) ==
             NULL)) {
        workspace_destroy(workspace);
        return NULL;
    }
    return workspace;
}

static wn_local_buffer_t *buffer_create(wn_local_host_t *host, wn_local_buffer_kind_t kind)
{
    wn_local_buffer_t *buffer = calloc(1, sizeof *buffer);

    if (buffer == NULL) {
        return NULL;
    }
    if ((kind == WN_LOCAL_BULK && (buffer->workspace = workspace_create(host)) == NULL) ||
        (buffer->offset = wn_shm_segment_allocate(host->segment, kinds[kind].bytes)) == 0) {
        workspace_destroy(buffer->workspace);
        free(buffer);
        return NULL;
    }
    buffer->next = host->buffers[kind];
    host->buffers[kind] = buffer;
    return buffer;
}

static wn_local_buffer_t *find_finished(wn_local_buffer_t *buffer)
{
    while (buffer != NULL && !wn_local_team_has_finished(buffer->team, buffer->sequence)) {
        buffer = buffer->next;
    }
    return buffer;
}

static wn_local_buffer_t *host_find_buffer(wn_local_host_t *host, const wn_local_team_t *team,
                                           wn_local_buffer_kind_t kind)
{
    wn_local_buffer_t *buffer;
    unsigned count = 0;

    for (buffer = host->buffers[kind]; buffer != NULL; buffer = buffer->next, count++) {
        if (buffer->team == NULL ||
            (buffer->team == team && buffer->sequence + kinds[kind].lag <= team->sequence)) {
            return buffer;
        }
    }
    buffer = count < kinds[kind].plenty ? buffer_create(host, kind) : NULL;
    buffer = buffer != NULL ? buffer : find_finished(host->buffers[kind]);
    return buffer != NULL ? buffer : buffer_create(host, kind);
}

wn_local_buffer_t *wn_local_host_lend(wn_local_host_t *host, const wn_local_team_t *team,
                                      wn_local_buffer_kind_t kind)
{
    if (!wn_is_serial) {
        pthread_mutex_lock(&host->lock);
    }

    wn_local_buffer_t *buffer = host_find_buffer(host, team, kind);
    if (buffer != NULL) {
        buffer->team = team;
        buffer->sequence = team->sequence;
    }
    if (!wn_is_serial) {
        pthread_mutex_unlock(&host->lock);
    }
    return buffer;
}

static void teams_free(wn_local_team_t *team)
{
    for (wn_local_team_t *next; team != NULL; team = next) {
        next = team->next;
        free((void *)team->slots);
        free(team);
    }
}

void wn_local_host_cleanup(wn_local_host_t *host)
{
    for (wn_local_buffer_kind_t kind = 0; kind < WN_LOCAL_BUFFER_KINDS; kind++) {
        for (wn_local_buffer_t *buffer = host->buffers[kind], *next; buffer != NULL;
             buffer = next) {
            next = buffer->next;
            workspace_destroy(buffer->workspace);
            free(buffer);
        }
    }
    teams_free(host->closed);
    teams_free(host->spare);
    for (int ranks = 0; host->plans != NULL && ranks <= host->ranks; ranks++) {
        if (host->plans[ranks] != NULL) {
            wn_plan_cleanup(host->plans[ranks]);
            free(host->plans[ranks]);
        }
    }
    free((void *)host->plans);
}
