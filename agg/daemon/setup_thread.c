#include "agg/daemon/setup_thread.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static wn_status_t open_lane(wn_daemon_job_t *job, const wn_net_options_t *net_options)
{
    wn_status_t status =
        wn_lane_open(job->request, job->request_size, net_options, &job->lane, &job->cause);

    free(job->request);
    job->request = NULL;
    if (status != WN_OK) {
        return status;
    }

    const void *reply = wn_lane_reply(job->lane, &job->reply_size);
    if (job->reply_size > sizeof job->reply) {
        wn_lane_close(job->lane);
        return wn_fail(&job->cause, WN_ERR_NETWORK,
                       "the lane's address is too long: have winnow-aggd listen on one interface");
    }
    memcpy(job->reply, reply, job->reply_size);
    wn_info("lane %" PRIu64 " is open, for the %u ranks of %s at %s", job->stats.lane,
            job->stats.ranks, job->stats.name, job->stats.peer);
    return WN_OK;
}

/* job_open() and job_close() are called with the lock held, and release it during the slow part. */
static void job_open(wn_job_table_t *table, wn_daemon_job_t *job,
                     const wn_net_options_t *net_options)
{
    if (job->is_abandoned || wn_job_table_is_draining(table)) {
        wn_cause_set(&job->cause, "the aggregator is stopping");
        wn_job_table_set_closed(table, job);
        return;
    }
    pthread_mutex_unlock(&table->lock);
    wn_status_t status = open_lane(job, net_options);
    pthread_mutex_lock(&table->lock);
    if (status == WN_OK) {
        wn_job_table_set_running(table, job);
    } else {
        wn_job_table_set_closed(table, job);
    }
}

static void job_close(wn_job_table_t *table, wn_daemon_job_t *job)
{
    pthread_mutex_unlock(&table->lock);
    wn_lane_close(job->lane);
    malloc_trim(0); /* otherwise the heap would stay at its peak size */
    wn_cause_set(&job->cause, "the aggregator closed the lane");
    wn_info("lane %" PRIu64 " of %s is closed, after %" PRIu64 " calls", job->stats.lane,
            job->stats.name, job->entry.seen.calls);
    pthread_mutex_lock(&table->lock);
    wn_job_table_set_closed(table, job);
}

static wn_daemon_job_t *find_at_stage(const wn_job_table_t *table, wn_job_stage_t stage)
{
    wn_daemon_job_t *job = table->jobs;

    while (job != NULL && job->stage != stage) {
        job = job->next;
    }
    return job;
}

void wn_setup_thread_run(wn_job_table_t *table, const wn_net_options_t *net_options)
{
    pthread_mutex_lock(&table->lock);
    while (!wn_job_table_is_drained(table)) {
        wn_daemon_job_t *closing = find_at_stage(table, WN_JOB_STAGE_CLOSING);
        wn_daemon_job_t *opening = find_at_stage(table, WN_JOB_STAGE_OPENING);

        if (closing != NULL) {
            job_close(table, closing);
        } else if (opening != NULL) {
            job_open(table, opening, net_options);
        } else {
            pthread_cond_wait(&table->setup_cond, &table->lock);
        }
    }
    pthread_mutex_unlock(&table->lock);
}
