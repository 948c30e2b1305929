#include "agg/core/context.h"

#include "agg/topo/place.h"

#include <sys/random.h>

void wn_context_init(wn_context_t *context, const wn_context_params_t *params)
{
    *context = (wn_context_t){.params = *params,
                              .gpus = {PTHREAD_MUTEX_INITIALIZER, NULL, params->codec},
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    if (getrandom(&context->id, sizeof context->id, 0) < 0) {
        wn_debug("getrandom has failed, so teams may share connections that they should not");
    }
}

void wn_context_cleanup(wn_context_t *context)
{
    wn_workers_destroy(context->workers);
    context->workers = NULL;
    for (int kind = 0; kind < WN_TRANSPORT_COUNT; kind++) {
        wn_transport_t *transport = context->transports[kind].transport;

        if (transport != NULL) {
            transport->ops->close(transport);
            context->transports[kind].transport = NULL;
        }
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
    context->has_pool = true;
}

wn_status_t wn_context_transport(wn_context_t *context, wn_transport_kind_t kind,
                                 const wn_host_addresses_t *other, wn_transport_t **transport_p,
                                 wn_cause_t *cause)
{
    wn_transport_slot_t *slot = &context->transports[kind];
    char interfaces[WN_INTERFACE_NAMES_MAX];

    pthread_mutex_lock(&context->lock);
    if (!context->has_pool) {
        context_open_pool(context);
    }
    if (slot->transport == NULL && slot->status == WN_OK) {
        bool has_route = other != NULL && wn_route_list_interfaces(other, interfaces);
        wn_transport_params_t params = {context->params.settings, &context->pool,
                                        has_route ? interfaces : NULL};

        slot->status =
            context->params.open_transport[kind](&params, &slot->transport, &slot->cause);
    }
    *transport_p = slot->transport;
    *cause = slot->cause;

    wn_status_t status = slot->status;
    pthread_mutex_unlock(&context->lock);
    return status;
}

void wn_context_fail_transport(wn_context_t *context, wn_transport_kind_t kind,
                               const wn_cause_t *cause)
{
    pthread_mutex_lock(&context->lock);
    context->transports[kind].status = WN_ERR_NETWORK;
    context->transports[kind].cause = *cause;
    pthread_mutex_unlock(&context->lock);
}

wn_link_t wn_context_link(wn_context_t *context)
{
    pthread_mutex_lock(&context->lock);
    wn_link_t link = context->link;
    pthread_mutex_unlock(&context->lock);
    return link;
}

void wn_context_note_link(wn_context_t *context, const wn_link_t *link)
{
    pthread_mutex_lock(&context->lock);
    if (link->transport >= context->link.transport) {
        context->link = *link;
    }
    pthread_mutex_unlock(&context->lock);
}

wn_transport_use_t wn_context_use(wn_context_t *context)
{
    pthread_mutex_lock(&context->lock);
    wn_transport_use_t use = context->use;
    pthread_mutex_unlock(&context->lock);
    return use;
}

void wn_context_note_use(wn_context_t *context, const wn_link_t *link, const char *devices)
{
    pthread_mutex_lock(&context->lock);
    context->use.name = context->transports[link->transport].transport->name;
    context->use.reason = link->reason;
    wn_cause_set(&context->use.devices, "%s", devices);
    pthread_mutex_unlock(&context->lock);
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
