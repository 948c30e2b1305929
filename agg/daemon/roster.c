#include "agg/daemon/roster.h"

#include "agg/daemon/bell.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

wn_status_t wn_roster_init(wn_roster_t *roster, const wn_daemon_options_t *options,
                           wn_cause_t *cause)
{
    *roster = (wn_roster_t){
        .options = options,
        .server_bell = wn_bell_open(),
        .started_at = wn_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .porter_wake = PTHREAD_COND_INITIALIZER,
        .policy.kind = options->policy,
        .drain_deadline = WN_NEVER,
    };

    bool has_bells = roster->server_bell >= 0;
    for (unsigned i = 0; i < options->threads; i++) {
        roster->adder_bells[i] = wn_bell_open();
        has_bells &= roster->adder_bells[i] >= 0;
    }
    if (!has_bells) {
        wn_cause_set(cause, "cannot make an eventfd: %s", strerror(errno));
        wn_roster_cleanup(roster);
        return WN_ERR_IO;
    }
    return WN_OK;
}

void wn_roster_cleanup(wn_roster_t *roster)
{
    close(roster->server_bell);
    for (unsigned i = 0; i < roster->options->threads; i++) {
        close(roster->adder_bells[i]);
    }
}

static void tenant_free(wn_tenant_t *tenant)
{
    free(tenant->request);
    free(tenant);
}

static wn_tenant_t *tenant_create(const wn_frame_t *join, const char *peer, wn_cause_t *cause)
{
    wn_appraisal_t appraisal;

    if (wn_lane_appraise(join->cargo, join->cargo_size, &appraisal, cause) != WN_OK) {
        return NULL;
    }

    wn_tenant_t *tenant = calloc(1, sizeof *tenant);
    if (tenant == NULL || (tenant->request = malloc(join->cargo_size)) == NULL) {
        free(tenant);
        return wn_fail(cause, NULL, "the aggregator's host is out of memory");
    }
    memcpy(tenant->request, join->cargo, join->cargo_size);
    tenant->request_size = join->cargo_size;
    tenant->admitted_at = wn_now();
    tenant->facts.ranks = appraisal.ranks;
    tenant->facts.memory = appraisal.memory;
    tenant->facts.work = join->join.work;
    snprintf(tenant->facts.name, sizeof tenant->facts.name, "%s", join->join.name);
    snprintf(tenant->facts.peer, sizeof tenant->facts.peer, "%s", peer);
    return tenant;
}

static bool has_room(const wn_roster_t *roster, size_t memory, wn_refusal_t *refusal,
                     wn_cause_t *cause)
{
    size_t limit = roster->options->memory;

    if (roster->count == WN_JOBS_MAX) {
        *refusal = WN_REFUSED_JOBS;
        return wn_fail(cause, false, "all %d lanes are taken: wait, or start another aggregator",
                       WN_JOBS_MAX);
    }
    if (memory > limit - roster->reserved) {
        *refusal = WN_REFUSED_MEMORY;
        return wn_fail(cause, false,
                       "the lane needs %zu KiB, and %zu of %zu KiB are free: start winnow-aggd "
                       "with more --memory",
                       wn_div_up(memory, WN_KIB), (limit - roster->reserved) / WN_KIB,
                       limit / WN_KIB);
    }
    return true;
}

/* The link that points to @tenant; for NULL, the end of the list. */
static wn_tenant_t **find_link(wn_roster_t *roster, const wn_tenant_t *tenant)
{
    wn_tenant_t **link = &roster->tenants;

    while (*link != tenant) {
        link = &(*link)->next;
    }
    return link;
}

static unsigned find_least_loaded(const wn_roster_t *roster)
{
    unsigned loads[WN_ADDERS_MAX] = {0};
    unsigned least = 0;

    for (const wn_tenant_t *tenant = roster->tenants; tenant != NULL; tenant = tenant->next) {
        loads[tenant->facts.thread]++;
    }
    for (unsigned i = 1; i < roster->options->threads; i++) {
        least = loads[i] < loads[least] ? i : least;
    }
    return least;
}

wn_tenant_t *wn_roster_admit(wn_roster_t *roster, const wn_frame_t *join, const char *peer,
                             wn_refusal_t *refusal, wn_cause_t *cause)
{
    wn_tenant_t *tenant = tenant_create(join, peer, cause);

    if (tenant == NULL) {
        *refusal = WN_REFUSED_LANE;
        return NULL;
    }
    pthread_mutex_lock(&roster->lock);
    if (has_room(roster, tenant->facts.memory, refusal, cause)) {
        tenant->facts.lane = ++roster->admitted;
        tenant->facts.thread = find_least_loaded(roster);
        *find_link(roster, NULL) = tenant;
        roster->count++;
        roster->reserved += tenant->facts.memory;
        pthread_cond_signal(&roster->porter_wake);
    } else {
        tenant_free(tenant);
        tenant = NULL;
    }
    pthread_mutex_unlock(&roster->lock);
    return tenant;
}

wn_tenancy_t wn_roster_stage(wn_roster_t *roster, const wn_tenant_t *tenant)
{
    pthread_mutex_lock(&roster->lock);
    wn_tenancy_t stage = tenant->stage;
    pthread_mutex_unlock(&roster->lock);
    return stage;
}

void wn_roster_abandon(wn_roster_t *roster, wn_tenant_t *tenant)
{
    pthread_mutex_lock(&roster->lock);
    if (tenant->stage == WN_TENANT_CLOSED) {
        tenant_free(tenant);
    } else {
        tenant->is_abandoned = true;
        wn_bell_ring(roster->adder_bells[tenant->facts.thread]);
    }
    pthread_mutex_unlock(&roster->lock);
}

static void wake_all(wn_roster_t *roster)
{
    pthread_cond_signal(&roster->porter_wake);
    for (unsigned i = 0; i < roster->options->threads; i++) {
        wn_bell_ring(roster->adder_bells[i]);
    }
}

void wn_roster_drain(wn_roster_t *roster)
{
    pthread_mutex_lock(&roster->lock);
    roster->drain_deadline = WN_MIN(roster->drain_deadline, wn_now() + WN_DRAIN_MAX);
    wake_all(roster);
    pthread_mutex_unlock(&roster->lock);
}

static wn_usage_t tenant_usage(const wn_tenant_t *tenant)
{
    const wn_lane_state_t *state = &tenant->claim.seen;

    return (wn_usage_t){state->calls, state->reduced, state->bytes_received, state->bytes_sent,
                        tenant->claim.waited};
}

static wn_lane_activity_t tenant_activity(const wn_tenant_t *tenant, uint64_t now)
{
    if (tenant->stage == WN_TENANT_RUNNING) {
        return wn_claim_activity(&tenant->claim, now);
    }
    return tenant->stage == WN_TENANT_OPENING ? WN_LANE_OPENING : WN_LANE_CLOSING;
}

void wn_roster_take_census(wn_roster_t *roster, wn_census_t *census)
{
    pthread_mutex_lock(&roster->lock);

    uint64_t now = wn_now();
    *census = (wn_census_t){
        .version = PACKAGE_VERSION,
        .policy = roster->policy.kind,
        .threads = roster->options->threads,
        .uptime = now - roster->started_at,
        .memory_limit = roster->options->memory,
        .memory_reserved = roster->reserved,
        .granted = roster->granted,
        .total = roster->departed,
    };
    for (const wn_tenant_t *tenant = roster->tenants; tenant != NULL; tenant = tenant->next) {
        wn_census_job_t *job = &census->jobs[census->job_count++];

        *job = tenant->facts;
        job->activity = tenant_activity(tenant, now);
        job->age = now - tenant->admitted_at;
        job->usage = tenant_usage(tenant);
        wn_usage_add(&census->total, &job->usage);
    }
    pthread_mutex_unlock(&roster->lock);
}

bool wn_roster_is_draining(const wn_roster_t *roster)
{
    return roster->drain_deadline != WN_NEVER;
}

bool wn_roster_is_drained(const wn_roster_t *roster)
{
    return wn_roster_is_draining(roster) && roster->count == 0;
}

void wn_roster_run(wn_roster_t *roster, wn_tenant_t *tenant)
{
    tenant->stage = WN_TENANT_RUNNING;
    roster->granted++;
    wn_policy_add(&roster->policy, &tenant->claim, tenant->facts.work);
    wn_bell_ring(roster->adder_bells[tenant->facts.thread]);
    wn_bell_ring(roster->server_bell);
}

void wn_roster_evict(wn_roster_t *roster, wn_tenant_t *tenant)
{
    tenant->stage = WN_TENANT_CLOSING;
    wn_policy_remove(&roster->policy, &tenant->claim);
    pthread_cond_signal(&roster->porter_wake);
}

void wn_roster_retire(wn_roster_t *roster, wn_tenant_t *tenant)
{
    wn_usage_t usage = tenant_usage(tenant);

    tenant->stage = WN_TENANT_CLOSED;
    *find_link(roster, tenant) = tenant->next;
    roster->count--;
    roster->reserved -= tenant->facts.memory;
    wn_usage_add(&roster->departed, &usage);
    if (tenant->is_abandoned) {
        tenant_free(tenant);
    }
    if (wn_roster_is_drained(roster)) {
        wake_all(roster);
    }
    wn_bell_ring(roster->server_bell);
}

uint64_t wn_roster_decide(wn_roster_t *roster, unsigned caller, uint64_t now)
{
    uint64_t deadline = wn_policy_decide(&roster->policy, now);

    for (wn_tenant_t *tenant = roster->tenants; tenant != NULL; tenant = tenant->next) {
        if (tenant->claim.may_add && !tenant->knows_turn && tenant->facts.thread != caller) {
            wn_bell_ring(roster->adder_bells[tenant->facts.thread]);
        }
        tenant->knows_turn = tenant->claim.may_add;
    }
    return deadline;
}
