#include "agg/daemon/progress_thread.h"

#include "agg/daemon/wakeup.h"
#include "base/assert.h"

#include <inttypes.h>
#include <sched.h>

#define SPIN       (50 * WN_MICROSECOND) /* a lane that is idle for this long goes to sleep */
#define DRAIN_TICK WN_MILLISECOND        /* polling period, as a flush may end with no event */

/* The thread's private state for one lane, which it uses without the lock. */
typedef struct {
    wn_daemon_job_t *job;
    wn_lane_state_t state;
    uint64_t worked_at;
    bool may_add;
    bool is_asleep;
    bool is_finished; /* the daemon is stopping, and its last call is over */
    bool has_failed;
} slot_t;

typedef struct {
    wn_job_table_t *table;
    unsigned index;
    uint64_t deadline; /* when to run the policy again if nothing happens */
    unsigned count;
    slot_t slots[WN_JOBS_MAX];
} progress_thread_t;

static void adopt_new_jobs(progress_thread_t *thread)
{
    for (wn_daemon_job_t *job = thread->table->jobs; job != NULL; job = job->next) {
        if (job->stage == WN_JOB_STAGE_RUNNING && job->stats.thread == thread->index &&
            !job->is_adopted) {
            wn_assert(thread->count < WN_JOBS_MAX, "thread %u has %u lanes", thread->index,
                      thread->count);
            job->is_adopted = true;
            thread->slots[thread->count++] = (slot_t){.job = job};
        }
    }
}

static bool slot_must_close(const slot_t *slot, const wn_job_table_t *table, uint64_t now)
{
    const wn_daemon_job_t *job = slot->job;

    if (slot->has_failed || job->is_abandoned || (slot->is_finished && slot->state.is_flushed)) {
        return true;
    }
    if (now < table->drain_deadline) {
        return false;
    }
    wn_warn("closing lane %" PRIu64 " of %s, whose last call did not finish in time",
            job->stats.lane, job->stats.name);
    return true;
}

static void report_lane_states(progress_thread_t *thread, uint64_t now)
{
    wn_job_table_t *table = thread->table;

    for (unsigned i = thread->count; i-- > 0;) {
        slot_t *slot = &thread->slots[i];

        wn_assert(slot->job->stage == WN_JOB_STAGE_RUNNING &&
                      slot->job->stats.thread == thread->index,
                  "thread %u holds lane %" PRIu64 ", which is at stage %d on thread %u",
                  thread->index, slot->job->stats.lane, slot->job->stage, slot->job->stats.thread);
        wn_policy_observe(&table->policy, &slot->job->entry, &slot->state, now);
        if (slot_must_close(slot, table, now)) {
            wn_job_table_set_closing(table, slot->job);
            *slot = thread->slots[--thread->count];
        }
    }
}

/* Takes the policy's decision on whether the lane may add. While the daemon is stopping the policy
 * is overridden: every call in progress may finish, and no new call may start. */
static void slot_apply_policy(slot_t *slot, bool is_draining)
{
    bool may_add = slot->job->entry.may_add;

    if (is_draining) {
        slot->is_finished |= !slot->state.is_calling;
        may_add = !slot->is_finished;
    }
    if (is_draining || (may_add && !slot->may_add)) {
        slot->is_asleep = false;
    }
    slot->may_add = may_add;
}

/* Reports the lanes' states to the job table, and learns which lanes may add. Returns false once
 * the table is drained and the thread should end. */
static bool sync_with_table(progress_thread_t *thread)
{
    wn_job_table_t *table = thread->table;

    pthread_mutex_lock(&table->lock);

    uint64_t now = wn_now();
    bool is_draining = wn_job_table_is_draining(table);
    bool is_drained = wn_job_table_is_drained(table);
    adopt_new_jobs(thread);
    report_lane_states(thread, now);
    thread->deadline = wn_job_table_run_policy(table, thread->index, now);
    for (unsigned i = 0; i < thread->count; i++) {
        slot_apply_policy(&thread->slots[i], is_draining);
    }
    pthread_mutex_unlock(&table->lock);
    if (is_draining && thread->count > 0) {
        thread->deadline = now + DRAIN_TICK;
    }
    return !is_drained;
}

static bool lane_states_differ(const wn_lane_state_t *a, const wn_lane_state_t *b)
{
    return a->is_calling != b->is_calling || a->calls != b->calls || a->steps != b->steps ||
           a->bytes_received != b->bytes_received || a->bytes_sent != b->bytes_sent;
}

/* Progresses one lane, and returns true if it did work or failed. The lane then stays awake, so
 * that the thread does not sleep before it has reported the change to the job table. */
static bool slot_progress(slot_t *slot)
{
    wn_daemon_job_t *job = slot->job;
    wn_status_t status = wn_lane_progress(job->lane, slot->may_add);
    wn_lane_state_t before = slot->state;

    slot->state = wn_lane_state(job->lane);
    if (status != WN_OK) {
        /* A network error between calls only means that the job has ended, so it is no warning. */
        wn_log(before.is_calling || status != WN_ERR_NETWORK ? WN_LOG_WARN : WN_LOG_INFO,
               "closing lane %" PRIu64 " of %s at %s: %s", job->stats.lane, job->stats.name,
               job->stats.peer, wn_status_string(status));
        slot->has_failed = true;
        return true;
    }
    if (lane_states_differ(&before, &slot->state)) {
        slot->worked_at = wn_now();
        return true;
    }
    slot->is_asleep = wn_now() - slot->worked_at >= SPIN && wn_lane_arm(job->lane);
    return false;
}

/* Wakes the sleeping lanes that have events. It blocks only if all lanes are asleep. */
static void poll_sleeping_lanes(progress_thread_t *thread)
{
    struct pollfd polled[1 + WN_JOBS_MAX];
    unsigned sleepers = 0;

    polled[0] = (struct pollfd){thread->table->progress_wakeups[thread->index], POLLIN, 0};
    for (unsigned i = 0; i < thread->count; i++) {
        slot_t *slot = &thread->slots[i];

        slot->is_asleep = slot->is_asleep && !wn_lane_has_news(slot->job->lane);

        int descriptor = slot->is_asleep ? wn_lane_descriptor(slot->job->lane) : -1;

        polled[1 + i] = (struct pollfd){descriptor, POLLIN, 0};
        sleepers += slot->is_asleep;
    }
    if (sleepers == 0 && thread->count > 0) {
        return;
    }
    wn_wakeup_poll(polled, 1 + thread->count, sleepers == thread->count ? thread->deadline : 0);
    for (unsigned i = 0; i < thread->count; i++) {
        thread->slots[i].is_asleep &= polled[1 + i].revents == 0;
    }
}

static void progress_lanes(progress_thread_t *thread)
{
    bool has_worked = false;
    bool is_spinning = false;

    for (unsigned i = 0; i < thread->count; i++) {
        slot_t *slot = &thread->slots[i];

        if (!slot->is_asleep) {
            has_worked |= slot_progress(slot);
            is_spinning |= !slot->is_asleep;
        }
    }
    if (is_spinning && !has_worked) {
        sched_yield();
    }
}

void wn_progress_thread_run(wn_job_table_t *table, unsigned index)
{
    progress_thread_t thread = {.table = table, .index = index};

    while (sync_with_table(&thread)) {
        progress_lanes(&thread);
        poll_sleeping_lanes(&thread);
    }
}
