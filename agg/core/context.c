#include "agg/core/context.h"

#include "agg/topo/place.h"

void wn_context_init(wn_context_t *context, const wn_context_params_t *params)
{
    *context = (wn_context_t){.params = *params,
                              .gpus = {PTHREAD_MUTEX_INITIALIZER, NULL, params->codec},
                              .lock = PTHREAD_MUTEX_INITIALIZER};
}

void wn_context_cleanup(wn_context_t *context)
{
    wn_workers_destroy(context->workers);
    context->workers = NULL;
    if (context->transport != NULL) {
        context->transport->ops->close(context->transport);
        context->transport = NULL;
    }
    wn_pool_cleanup(&context->pool);

    /* CUDA has pinned the staging area, and would take any later memory there for pinned. */
    if (!context->pool.is_staging_claimed) {
        wn_shm_segment_close(&context->segment);
    }
}

/* Without a segment, packets are copied between the ranks of a host. That is slower, but works. */
static void context_open_pool(wn_context_t *context)
{
    wn_cause_t cause;

    if (context->segment.base == NULL &&
        wn_shm_segment_create(&context->segment, 1, &cause) != WN_OK) {
        wn_info("no segment to share: %s", cause.text);
    }
    wn_pool_init(&context->pool, &context->segment);
}

wn_status_t wn_context_transport(wn_context_t *context, wn_transport_t **transport_p,
                                 wn_cause_t *cause)
{
    pthread_mutex_lock(&context->lock);
    if (context->transport == NULL && context->transport_status == WN_OK) {
        context_open_pool(context);
        context->transport_status =
            context->params.open_transport(context->params.settings, &context->pool,
                                           &context->transport, &context->transport_cause);
    }
    pthread_mutex_unlock(&context->lock);
    *transport_p = context->transport;
    *cause = context->transport_cause;
    return context->transport_status;
}

wn_workers_t *wn_context_workers(wn_context_t *context, int local_rank, int local_ranks)
{
    int cores[WN_WORKERS_MAX];

    pthread_mutex_lock(&context->lock);
    if (!context->has_tried_workers) {
        unsigned count = wn_place_workers(context->params.settings, local_rank, local_ranks, cores);

        context->has_tried_workers = true;
        if (count > 0) {
            wn_workers_create(cores, count, &context->workers);
        }
    }
    pthread_mutex_unlock(&context->lock);
    return context->workers;
}
