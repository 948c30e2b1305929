#include "base/workers.h"

#include "base/log.h"
#include "base/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A worker with nothing to do yields this many times and then sleeps, because the job may be
 * waiting for a late rank. */
enum { YIELDS_BEFORE_NAP = 1000, NAP_NANOSECONDS = 200000 };

struct wn_workers {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    wn_job_step_t *step;
    void *job;
    uint64_t assignments;
    bool is_taken;
    bool is_stopping;
    atomic_bool is_wanted;
    atomic_uint inside; /* workers in the job; rises only under the lock, if is_wanted */
    unsigned count;
    pthread_t threads[WN_WORKERS_MAX];
};

/* Returns when the job is done or recalled, or has been blocked for long. */
static wn_job_state_t worker_help(wn_workers_t *workers, wn_job_step_t *step, void *job)
{
    for (unsigned idle = 0; idle < YIELDS_BEFORE_NAP; idle++) {
        wn_job_state_t state = workers->is_wanted ? step(job) : WN_JOB_DONE;

        if (state == WN_JOB_DONE) {
            return state;
        }
        if (state == WN_JOB_WORKED) {
            idle = 0;
        } else {
            sched_yield();
        }
    }
    return WN_JOB_BLOCKED;
}

static void *worker_main(void *argument)
{
    wn_workers_t *workers = argument;
    uint64_t finished = 0; /* the last assignment that we are done with */

    pthread_mutex_lock(&workers->lock);
    while (!workers->is_stopping) {
        wn_job_step_t *step = workers->step;
        void *job = workers->job;
        uint64_t assignment = workers->assignments;

        if (!workers->is_wanted || finished == assignment) {
            pthread_cond_wait(&workers->wake, &workers->lock);
            continue;
        }
        workers->inside++;
        pthread_mutex_unlock(&workers->lock);

        wn_job_state_t state = worker_help(workers, step, job);
        workers->inside--;
        if (state == WN_JOB_DONE) {
            finished = assignment;
        } else {
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        }
        pthread_mutex_lock(&workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static void worker_pin(pthread_t thread, int core)
{
    int error = wn_thread_pin(thread, core);

    if (error != 0) {
        wn_warn("a worker runs unpinned, because core %d cannot be had: %s", core,
                error == EINVAL ? "it does not exist, or is outside this job" : strerror(error));
    }
}

static int workers_start(wn_workers_t *workers, const int *cores, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        int error = wn_thread_start(&workers->threads[i], worker_main, workers);

        if (error != 0) {
            return error;
        }
        workers->count++;
        pthread_setname_np(workers->threads[i], "winnow-worker");
        if (cores[i] != WN_UNPINNED) {
            worker_pin(workers->threads[i], cores[i]);
        }
    }
    return 0;
}

wn_status_t wn_workers_create(const int *cores, unsigned count, wn_workers_t **workers_p)
{
    wn_workers_t *workers = malloc(sizeof *workers);
    int error = ENOMEM;

    if (workers != NULL) {
        *workers =
            (wn_workers_t){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
        error = count <= WN_WORKERS_MAX ? workers_start(workers, cores, count) : EINVAL;
    }
    if (error != 0) {
        wn_warn("cannot start %u workers: %s", count, strerror(error));
        wn_workers_destroy(workers);
        return WN_ERR_NO_MEMORY;
    }
    *workers_p = workers;
    return WN_OK;
}

void wn_workers_destroy(wn_workers_t *workers)
{
    if (workers == NULL) {
        return;
    }
    pthread_mutex_lock(&workers->lock);
    workers->is_stopping = true;
    pthread_cond_broadcast(&workers->wake);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->count; i++) {
        pthread_join(workers->threads[i], NULL);
    }
    free(workers);
}

bool wn_workers_assign(wn_workers_t *workers, wn_job_step_t *step, void *job)
{
    pthread_mutex_lock(&workers->lock);
    bool is_free = !workers->is_taken;
    if (is_free) {
        workers->step = step;
        workers->job = job;
        workers->assignments++;
        workers->is_taken = true;
        workers->is_wanted = true;
    }
    pthread_mutex_unlock(&workers->lock);
    if (is_free) {
        pthread_cond_broadcast(&workers->wake);
    }
    return is_free;
}

void wn_workers_recall(wn_workers_t *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->is_wanted = false;
    while (workers->inside > 0) {
        sched_yield();
    }
    workers->is_taken = false;
    pthread_mutex_unlock(&workers->lock);
}
