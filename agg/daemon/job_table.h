/* All that the daemon's threads share: its jobs, their memory, and the policy. A job is a job
 * that has been admitted. It passes from thread to thread, and only its keeper uses its lane:
 *
 *     server admits --> OPENING (porter) --> RUNNING (an thread) --> CLOSING (porter) --> CLOSED
 *
 * The server may abandon it at any stage. It is freed once it is both closed and abandoned. */
#ifndef WN_DAEMON_JOB_TABLE_H
#define WN_DAEMON_JOB_TABLE_H

#include "agg/control/frame.h"
#include "agg/daemon/options.h"
#include "agg/daemon/policy.h"

#include <pthread.h>

#define WN_DRAIN_MAX (10 * WN_SECOND)

typedef enum {
    WN_JOB_STAGE_OPENING,
    WN_JOB_STAGE_RUNNING,
    WN_JOB_STAGE_CLOSING,
    WN_JOB_STAGE_CLOSED
} wn_job_stage_t;

typedef struct wn_daemon_job {
    /* Under the table's lock. */
    struct wn_daemon_job *next;
    wn_job_stage_t stage;
    bool is_abandoned;
    bool is_adopted;        /* its thread has found it */
    bool is_turn_signalled; /* its thread has been told that it may add */
    wn_policy_entry_t entry;
    wn_job_stats_t stats;
    uint64_t admitted_at;

    /* The keeper's. The server may read the reply or the cause once the opening is over. */
    wn_lane_t *lane;
    wn_cause_t cause; /* why it has no lane */
    uint8_t reply[WN_REPLY_MAX];
    size_t reply_size;
    void *request;
    size_t request_size;
} wn_daemon_job_t;

typedef struct {
    const wn_daemon_options_t *options;
    int server_wakeup;
    int progress_wakeups[WN_PROGRESS_THREADS_MAX];
    uint64_t started_at;

    pthread_mutex_t lock;
    pthread_cond_t setup_cond;
    wn_daemon_job_t *jobs; /* all but the closed, oldest first */
    unsigned count;
    size_t reserved;
    wn_policy_t policy;
    uint64_t drain_deadline; /* WN_NEVER until the daemon is stopping */
    uint64_t admitted;
    uint64_t granted;
    wn_usage_t closed_usage;
} wn_job_table_t;

wn_status_t wn_job_table_init(wn_job_table_t *table, const wn_daemon_options_t *options,
                              wn_cause_t *cause);
void wn_job_table_cleanup(wn_job_table_t *table);

/* The server's side. These take the lock. */

/* Reserves a lane for @join. Otherwise gives NULL, and says why. */
wn_daemon_job_t *wn_job_table_admit(wn_job_table_t *table, const wn_frame_t *join, const char *peer,
                                    wn_refusal_t *refusal, wn_cause_t *cause);
wn_job_stage_t wn_job_table_stage(wn_job_table_t *table, const wn_daemon_job_t *job);
void wn_job_table_abandon(wn_job_table_t *table, wn_daemon_job_t *job);

/* Has every lane closed at the end of its call. The other threads end when none is left. */
void wn_job_table_drain(wn_job_table_t *table);

/* Fills in all but what only the server knows: connections and refusals. */
void wn_job_table_get_stats(wn_job_table_t *table, wn_daemon_stats_t *stats);

/* The keepers' side. These need the lock held. */

bool wn_job_table_is_draining(const wn_job_table_t *table);
bool wn_job_table_is_drained(const wn_job_table_t *table);

/* Each passes a job on to the next stage. One with no lane may be retired at once. */
void wn_job_table_set_running(wn_job_table_t *table, wn_daemon_job_t *job);
void wn_job_table_set_closing(wn_job_table_t *table, wn_daemon_job_t *job);
void wn_job_table_set_closed(wn_job_table_t *table, wn_daemon_job_t *job);

/* Runs the policy for thread @caller, and wakes the others whose lanes it gives a turn. Says when
 * to run it again. */
uint64_t wn_job_table_run_policy(wn_job_table_t *table, unsigned caller, uint64_t now);

#endif
