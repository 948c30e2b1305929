/* A context is what all the teams of a process share: the settings, the shared memory, the
 * transports, the scan workers and the GPUs. Whatever is costly or can fail is opened once, at
 * first need. It is thread-safe. */
#ifndef WN_AGG_CORE_CONTEXT_H
#define WN_AGG_CORE_CONTEXT_H

#include "agg/client/client.h"
#include "agg/core/link.h"
#include "agg/mem/gpu/gpu_context.h"
#include "net/route.h"
#include "net/transport.h"

typedef struct {
    const wn_settings_t *settings; /* must outlive the context */
    const wn_codec_t *codec;
    wn_transport_open_t *open_transport[WN_TRANSPORT_COUNT];
    const uint64_t *simulated_time; /* NULL for the real clock */
    const char *other_library;      /* names, in messages, what makes the sums that we do not */
} wn_context_params_t;

typedef struct {
    wn_transport_t *transport; /* NULL until it is open */
    wn_status_t status;        /* of opening it */
    wn_cause_t cause;
} wn_transport_slot_t;

/* The latest team's transport, for the report. */
typedef struct {
    const char *name; /* NULL if there has been no team */
    wn_cause_t devices;
    wn_cause_t reason;
} wn_transport_use_t;

typedef struct {
    wn_context_params_t params;
    uint64_t id; /* random */
    wn_gpu_pool_t gpus;
    wn_absences_t absent_aggregators;

    /* The owner may open it for all the ranks of the host, before it sets up any team. Otherwise
     * the process makes one of its own, along with the transport. */
    wn_shm_segment_t segment;

    pthread_mutex_t lock; /* guards the rest */
    wn_pool_t pool;
    bool has_pool;
    wn_transport_slot_t transports[WN_TRANSPORT_COUNT];
    wn_link_t link; /* what teams across hosts have found */
    wn_transport_use_t use;
    wn_workers_t *workers;
    bool has_tried_workers;
} wn_context_t;

void wn_context_init(wn_context_t *context, const wn_context_params_t *params);

/* Call it once the teams are cleaned up, and no other rank needs anything from this one. */
void wn_context_cleanup(wn_context_t *context);

/* Opens a transport on first use, on the interfaces that reach the @other host, which may be NULL.
 * A failure is remembered, and given again. */
wn_status_t wn_context_transport(wn_context_t *context, wn_transport_kind_t kind,
                                 const wn_host_addresses_t *other, wn_transport_t **transport_p,
                                 wn_cause_t *cause);

/* Makes that function fail from now on, so that no later team waits for a transport in vain. The
 * teams that have it keep it. */
void wn_context_fail_transport(wn_context_t *context, wn_transport_kind_t kind,
                               const wn_cause_t *cause);

/* What a process knows only feeds its vote at a later set-up. Once it has given up on UCX, no note
 * changes that. */
wn_link_t wn_context_link(wn_context_t *context);
void wn_context_note_link(wn_context_t *context, const wn_link_t *link);

wn_transport_use_t wn_context_use(wn_context_t *context);
void wn_context_note_use(wn_context_t *context, const wn_link_t *link, const char *devices);

/* Starts the workers on first use, on the cores that are due to this rank among those of its host.
 * Returns NULL if the settings ask for none, or if they could not be started. */
wn_workers_t *wn_context_workers(wn_context_t *context, int local_rank, int local_ranks);

/* The time in nanoseconds, for timeouts and retries. */
static inline uint64_t wn_context_now(const wn_context_t *context)
{
    return context->params.simulated_time != NULL ? *context->params.simulated_time : wn_now();
}

#endif
