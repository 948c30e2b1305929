#include "agg/daemon/porter.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static wn_status_t open_lane(wn_tenant_t *tenant, const wn_net_options_t *net_options)
{
    wn_status_t status = wn_lane_open(tenant->request, tenant->request_size, net_options,
                                      &tenant->lane, &tenant->cause);

    free(tenant->request);
    tenant->request = NULL;
    if (status != WN_OK) {
        return status;
    }

    const void *reply = wn_lane_reply(tenant->lane, &tenant->reply_size);
    if (tenant->reply_size > sizeof tenant->reply) {
        wn_lane_close(tenant->lane);
        return wn_fail(&tenant->cause, WN_ERR_NETWORK,
                       "the lane's address is too long: have winnow-aggd listen on one interface");
    }
    memcpy(tenant->reply, reply, tenant->reply_size);
    wn_info("lane %" PRIu64 " is open, for the %u ranks of %s at %s", tenant->facts.lane,
            tenant->facts.ranks, tenant->facts.name, tenant->facts.peer);
    return WN_OK;
}

/* This and the next let go of the lock while they work. */
static void move_in(wn_roster_t *roster, wn_tenant_t *tenant, const wn_net_options_t *net_options)
{
    if (tenant->is_abandoned || wn_roster_is_draining(roster)) {
        wn_cause_set(&tenant->cause, "the aggregator is stopping");
        wn_roster_retire(roster, tenant);
        return;
    }
    pthread_mutex_unlock(&roster->lock);
    wn_status_t status = open_lane(tenant, net_options);
    pthread_mutex_lock(&roster->lock);
    if (status == WN_OK) {
        wn_roster_run(roster, tenant);
    } else {
        wn_roster_retire(roster, tenant);
    }
}

static void move_out(wn_roster_t *roster, wn_tenant_t *tenant)
{
    pthread_mutex_unlock(&roster->lock);
    wn_lane_close(tenant->lane);
    malloc_trim(0); /* or the heap would keep the most that lanes ever held */
    wn_cause_set(&tenant->cause, "the aggregator closed the lane");
    wn_info("lane %" PRIu64 " of %s is closed, after %" PRIu64 " calls", tenant->facts.lane,
            tenant->facts.name, tenant->claim.seen.calls);
    pthread_mutex_lock(&roster->lock);
    wn_roster_retire(roster, tenant);
}

static wn_tenant_t *find_at_stage(const wn_roster_t *roster, wn_tenancy_t stage)
{
    wn_tenant_t *tenant = roster->tenants;

    while (tenant != NULL && tenant->stage != stage) {
        tenant = tenant->next;
    }
    return tenant;
}

void wn_porter_run(wn_roster_t *roster, const wn_net_options_t *net_options)
{
    pthread_mutex_lock(&roster->lock);
    while (!wn_roster_is_drained(roster)) {
        wn_tenant_t *leaving = find_at_stage(roster, WN_TENANT_CLOSING);
        wn_tenant_t *coming = find_at_stage(roster, WN_TENANT_OPENING);

        if (leaving != NULL) {
            move_out(roster, leaving);
        } else if (coming != NULL) {
            move_in(roster, coming, net_options);
        } else {
            pthread_cond_wait(&roster->porter_wake, &roster->lock);
        }
    }
    pthread_mutex_unlock(&roster->lock);
}
