#include "agg/daemon/job_table.h"

#include "agg/daemon/wakeup.h"
#include "base/assert.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

wn_status_t wn_job_table_init(wn_job_table_t *table, const wn_daemon_options_t *options,
                              wn_cause_t *cause)
{
    *table = (wn_job_table_t){
        .options = options,
        .server_wakeup = wn_wakeup_open(),
        .started_at = wn_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .setup_cond = PTHREAD_COND_INITIALIZER,
        .policy.kind = options->policy,
        .drain_deadline = WN_NEVER,
    };

    bool has_wakeups = table->server_wakeup >= 0;
    for (unsigned i = 0; i < options->threads; i++) {
        table->progress_wakeups[i] = wn_wakeup_open();
        has_wakeups &= table->progress_wakeups[i] >= 0;
    }
    if (!has_wakeups) {
        wn_cause_set(cause, "cannot make an eventfd: %s", strerror(errno));
        wn_job_table_cleanup(table);
        return WN_ERR_IO;
    }
    return WN_OK;
}

void wn_job_table_cleanup(wn_job_table_t *table)
{
    wn_assert(table->count == 0 && table->reserved == 0, "%u jobs still hold %zu bytes",
              table->count, table->reserved);
    close(table->server_wakeup);
    for (unsigned i = 0; i < table->options->threads; i++) {
        close(table->progress_wakeups[i]);
    }
}

/* Moves @job on from the stage @from, which it must be at. */
static void job_set_stage(wn_daemon_job_t *job, wn_job_stage_t from, wn_job_stage_t to)
{
    wn_assert(job->stage == from, "lane %" PRIu64 " cannot go from stage %d to %d", job->stats.lane,
              job->stage, to);
    job->stage = to;
}

static void job_free(wn_daemon_job_t *job)
{
    free(job->request);
    free(job);
}

static wn_daemon_job_t *job_create(const wn_frame_t *join, const char *peer, wn_cause_t *cause)
{
    wn_lane_cost_t cost;

    if (wn_lane_estimate(join->payload, join->payload_size, &cost, cause) != WN_OK) {
        return NULL;
    }

    wn_daemon_job_t *job = calloc(1, sizeof *job);
    if (job == NULL || (job->request = malloc(join->payload_size)) == NULL) {
        free(job);
        return wn_fail(cause, NULL, "the aggregator's host is out of memory");
    }
    memcpy(job->request, join->payload, join->payload_size);
    job->request_size = join->payload_size;
    job->admitted_at = wn_now();
    job->stats.ranks = cost.ranks;
    job->stats.memory = cost.memory;
    job->net_key = cost.net_key;
    job->stats.work = join->join.work;
    snprintf(job->stats.name, sizeof job->stats.name, "%s", join->join.name);
    snprintf(job->stats.peer, sizeof job->stats.peer, "%s", peer);
    return job;
}

static bool has_capacity(const wn_job_table_t *table, size_t memory, wn_refusal_t *refusal,
                         wn_cause_t *cause)
{
    size_t limit = table->options->memory;

    wn_assert(table->reserved <= limit, "%zu bytes are reserved, of %zu", table->reserved, limit);
    if (table->count == WN_JOBS_MAX) {
        *refusal = WN_REFUSED_JOBS;
        return wn_fail(cause, false, "all %d lanes are taken: wait, or start another aggregator",
                       WN_JOBS_MAX);
    }
    if (memory > limit - table->reserved) {
        *refusal = WN_REFUSED_MEMORY;
        return wn_fail(cause, false,
                       "the lane needs %zu KiB, and %zu of %zu KiB are free: start winnow-aggd "
                       "with more --memory",
                       wn_div_up(memory, WN_KIB), (limit - table->reserved) / WN_KIB,
                       limit / WN_KIB);
    }
    return true;
}

/* Returns the link that points to @job, or the end of the list if @job is NULL. */
static wn_daemon_job_t **find_link(wn_job_table_t *table, const wn_daemon_job_t *job)
{
    wn_daemon_job_t **link = &table->jobs;

    while (*link != job) {
        wn_assert(*link != NULL, "lane %" PRIu64 " is not in the table", job->stats.lane);
        link = &(*link)->next;
    }
    return link;
}

/* Takes the thread that already serves the net of @net_key, or else the least loaded. */
static unsigned choose_thread(const wn_job_table_t *table, uint64_t net_key)
{
    unsigned loads[WN_PROGRESS_THREADS_MAX] = {0};
    unsigned least = 0;

    for (const wn_daemon_job_t *job = table->jobs; job != NULL; job = job->next) {
        if (net_key != 0 && job->net_key == net_key) {
            return job->stats.thread;
        }
        loads[job->stats.thread]++;
    }
    for (unsigned i = 1; i < table->options->threads; i++) {
        least = loads[i] < loads[least] ? i : least;
    }
    return least;
}

wn_daemon_job_t *wn_job_table_admit(wn_job_table_t *table, const wn_frame_t *join, const char *peer,
                                    wn_refusal_t *refusal, wn_cause_t *cause)
{
    wn_daemon_job_t *job = job_create(join, peer, cause);

    if (job == NULL) {
        *refusal = WN_REFUSED_LANE;
        return NULL;
    }
    pthread_mutex_lock(&table->lock);
    if (has_capacity(table, job->stats.memory, refusal, cause)) {
        job->stats.lane = ++table->admitted;
        job->stats.thread = choose_thread(table, job->net_key);
        *find_link(table, NULL) = job;
        table->count++;
        table->reserved += job->stats.memory;
        pthread_cond_signal(&table->setup_cond);
    } else {
        job_free(job);
        job = NULL;
    }
    pthread_mutex_unlock(&table->lock);
    return job;
}

wn_job_stage_t wn_job_table_stage(wn_job_table_t *table, const wn_daemon_job_t *job)
{
    pthread_mutex_lock(&table->lock);
    wn_job_stage_t stage = job->stage;
    pthread_mutex_unlock(&table->lock);
    return stage;
}

void wn_job_table_abandon(wn_job_table_t *table, wn_daemon_job_t *job)
{
    pthread_mutex_lock(&table->lock);
    wn_assert(!job->is_abandoned, "lane %" PRIu64 " is abandoned twice", job->stats.lane);
    if (job->stage == WN_JOB_STAGE_CLOSED) {
        job_free(job);
    } else {
        job->is_abandoned = true;
        wn_wakeup_signal(table->progress_wakeups[job->stats.thread]);
    }
    pthread_mutex_unlock(&table->lock);
}

static void wake_all(wn_job_table_t *table)
{
    pthread_cond_signal(&table->setup_cond);
    for (unsigned i = 0; i < table->options->threads; i++) {
        wn_wakeup_signal(table->progress_wakeups[i]);
    }
}

void wn_job_table_drain(wn_job_table_t *table)
{
    pthread_mutex_lock(&table->lock);
    table->drain_deadline = WN_MIN(table->drain_deadline, wn_now() + WN_DRAIN_MAX);
    wake_all(table);
    pthread_mutex_unlock(&table->lock);
}

static wn_usage_t job_usage(const wn_daemon_job_t *job)
{
    const wn_lane_state_t *state = &job->entry.seen;

    return (wn_usage_t){state->calls, state->reduced, state->bytes_received, state->bytes_sent,
                        job->entry.waited};
}

static wn_lane_activity_t job_activity(const wn_daemon_job_t *job, uint64_t now)
{
    if (job->stage == WN_JOB_STAGE_RUNNING) {
        return wn_policy_activity(&job->entry, now);
    }
    return job->stage == WN_JOB_STAGE_OPENING ? WN_LANE_OPENING : WN_LANE_CLOSING;
}

void wn_job_table_get_stats(wn_job_table_t *table, wn_daemon_stats_t *stats)
{
    pthread_mutex_lock(&table->lock);

    uint64_t now = wn_now();
    *stats = (wn_daemon_stats_t){
        .version = PACKAGE_VERSION,
        .policy = table->policy.kind,
        .threads = table->options->threads,
        .uptime = now - table->started_at,
        .memory_limit = table->options->memory,
        .memory_reserved = table->reserved,
        .granted = table->granted,
        .total = table->closed_usage,
    };
    for (const wn_daemon_job_t *job = table->jobs; job != NULL; job = job->next) {
        wn_job_stats_t *row = &stats->jobs[stats->job_count++];

        *row = job->stats;
        row->activity = job_activity(job, now);
        row->age = now - job->admitted_at;
        row->usage = job_usage(job);
        wn_usage_add(&stats->total, &row->usage);
    }
    pthread_mutex_unlock(&table->lock);
}

bool wn_job_table_is_draining(const wn_job_table_t *table)
{
    return table->drain_deadline != WN_NEVER;
}

bool wn_job_table_is_drained(const wn_job_table_t *table)
{
    return wn_job_table_is_draining(table) && table->count == 0;
}

void wn_job_table_set_running(wn_job_table_t *table, wn_daemon_job_t *job)
{
    job_set_stage(job, WN_JOB_STAGE_OPENING, WN_JOB_STAGE_RUNNING);
    table->granted++;
    wn_policy_add(&table->policy, &job->entry, job->stats.work);
    wn_wakeup_signal(table->progress_wakeups[job->stats.thread]);
    wn_wakeup_signal(table->server_wakeup);
}

void wn_job_table_set_closing(wn_job_table_t *table, wn_daemon_job_t *job)
{
    job_set_stage(job, WN_JOB_STAGE_RUNNING, WN_JOB_STAGE_CLOSING);
    wn_policy_remove(&table->policy, &job->entry);
    pthread_cond_signal(&table->setup_cond);
}

void wn_job_table_set_closed(wn_job_table_t *table, wn_daemon_job_t *job)
{
    wn_usage_t usage = job_usage(job);

    wn_assert(job->stage == WN_JOB_STAGE_OPENING || job->stage == WN_JOB_STAGE_CLOSING,
              "lane %" PRIu64 " cannot be closed from stage %d", job->stats.lane, job->stage);
    wn_assert(table->count > 0 && table->reserved >= job->stats.memory,
              "lane %" PRIu64 " releases %" PRIu64 " bytes, but %u jobs hold %zu", job->stats.lane,
              job->stats.memory, table->count, table->reserved);
    job->stage = WN_JOB_STAGE_CLOSED;
    *find_link(table, job) = job->next;
    table->count--;
    table->reserved -= job->stats.memory;
    wn_usage_add(&table->closed_usage, &usage);
    if (job->is_abandoned) {
        job_free(job);
    }
    if (wn_job_table_is_drained(table)) {
        wake_all(table);
    }
    wn_wakeup_signal(table->server_wakeup);
}

uint64_t wn_job_table_run_policy(wn_job_table_t *table, unsigned caller, uint64_t now)
{
    uint64_t deadline = wn_policy_decide(&table->policy, now);

    for (wn_daemon_job_t *job = table->jobs; job != NULL; job = job->next) {
        if (job->entry.may_add && !job->is_turn_signalled && job->stats.thread != caller) {
            wn_wakeup_signal(table->progress_wakeups[job->stats.thread]);
        }
        job->is_turn_signalled = job->entry.may_add;
    }
    return deadline;
}
