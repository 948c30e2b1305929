/* A context is what all the teams of a process share: the settings, the shared memory, the
 * transport, the scan workers and the GPUs. Whatever is costly or can fail is opened once, at first
 * need. It is thread-safe. */
#ifndef WN_AGG_CORE_CONTEXT_H
#define WN_AGG_CORE_CONTEXT_H

#include "agg/mem/gpu/gpu_context.h"
#include "net/transport.h"

typedef struct {
    const wn_settings_t *settings; /* must outlive the context */
    const wn_codec_t *codec;
    wn_transport_open_t *open_transport;
    const uint64_t *simulated_time; /* NULL for the real clock */
} wn_context_params_t;

typedef struct {
    wn_context_params_t params;
    wn_gpu_pool_t gpus;

    /* The owner may open it for all the ranks of the host, before it sets up any team. Otherwise
     * the process makes one of its own, along with the transport. */
    wn_shm_segment_t segment;

    pthread_mutex_t lock; /* guards the rest */
    wn_pool_t pool;
    wn_transport_t *transport;
    wn_status_t transport_status;
    wn_cause_t transport_cause;
    wn_workers_t *workers;
    bool has_tried_workers;
} wn_context_t;

void wn_context_init(wn_context_t *context, const wn_context_params_t *params);

/* Call it once the teams are cleaned up, and no other rank needs anything from this one. */
void wn_context_cleanup(wn_context_t *context);

/* Opens the transport on first use. A failure is remembered, and given again. */
wn_status_t wn_context_transport(wn_context_t *context, wn_transport_t **transport_p,
                                 wn_cause_t *cause);

/* Starts the workers on first use, on the cores that are due to this rank among those of its host.
 * Returns NULL if the settings ask for none, or if they could not be started. */
wn_workers_t *wn_context_workers(wn_context_t *context, int local_rank, int local_ranks);

/* The time in nanoseconds, for timeouts and retries. */
static inline uint64_t wn_context_now(const wn_context_t *context)
{
    return context->params.simulated_time != NULL ? *context->params.simulated_time : wn_now();
}

#endif
