/* The job table is all the state that the daemon's threads share: the admitted jobs, the memory
 * reserved for them, and the policy. A job passes from thread to thread. At each stage one thread
 * owns it, and only that thread uses its lane:
 *
 *     admitted --> OPENING --> RUNNING --> CLOSING --> CLOSED
 *     (server)     (setup)    (progress)   (setup)
 *
 * The server abandons a job when its control connection closes, which can happen at any stage. A
 * job is freed once it is both closed and abandoned. */
#ifndef WN_DAEMON_JOB_TABLE_H
#define WN_DAEMON_JOB_TABLE_H

#include "agg/control/frame.h"
#include "agg/daemon/options.h"
#include "agg/daemon/policy.h"

#include <pthread.h>

/* How long a stopping daemon waits for the calls in progress. */
#define WN_DRAIN_MAX (10 * WN_SECOND)

typedef enum {
    WN_JOB_STAGE_OPENING,
    WN_JOB_STAGE_RUNNING,
    WN_JOB_STAGE_CLOSING,
    WN_JOB_STAGE_CLOSED
} wn_job_stage_t;

typedef struct wn_daemon_job {
    /* These fields are protected by the table's lock. */
    struct wn_daemon_job *next;
    wn_job_stage_t stage;
    bool is_abandoned;
    bool is_adopted;        /* its progress thread has taken it on */
    bool is_turn_signalled; /* its progress thread has been told that it may add */
    wn_policy_entry_t entry;
    wn_job_stats_t stats;
    uint64_t admitted_at;
    uint64_t net_key;

    /* These belong to the owning thread. The server may read the reply or the cause once the job
     * has left the OPENING stage. */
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
    wn_daemon_job_t *jobs; /* all jobs that are not closed, oldest first */
    unsigned count;
    size_t reserved; /* bytes of memory, for those jobs' lanes */
    wn_policy_t policy;
    uint64_t drain_deadline; /* WN_NEVER until the daemon is stopping */
    uint64_t admitted;
    uint64_t granted;
    wn_usage_t closed_usage; /* summed over the jobs that have been closed */
} wn_job_table_t;

wn_status_t wn_job_table_init(wn_job_table_t *table, const wn_daemon_options_t *options,
                              wn_cause_t *cause);
void wn_job_table_cleanup(wn_job_table_t *table);

/* The server thread calls the following functions, which take the lock themselves. */

/* Admits the job that sent @join, and reserves memory for its lane. If it is refused, returns NULL
 * and sets @refusal and @cause. */
wn_daemon_job_t *wn_job_table_admit(wn_job_table_t *table, const wn_frame_t *join, const char *peer,
                                    wn_refusal_t *refusal, wn_cause_t *cause);
wn_job_stage_t wn_job_table_stage(wn_job_table_t *table, const wn_daemon_job_t *job);
void wn_job_table_abandon(wn_job_table_t *table, wn_daemon_job_t *job);

/* Starts the shutdown: each lane is closed when its current call ends. The setup and progress
 * threads return once no job is left. */
void wn_job_table_drain(wn_job_table_t *table);

/* Fills in @stats, except for the connections and refusals, which only the server knows. */
void wn_job_table_get_stats(wn_job_table_t *table, wn_daemon_stats_t *stats);

/* The setup and progress threads call the following functions, with the lock held. */

bool wn_job_table_is_draining(const wn_job_table_t *table);
bool wn_job_table_is_drained(const wn_job_table_t *table);

/* Each of these moves a job to its next stage, and wakes the thread that must act on it. A job
 * whose lane was never opened goes straight from OPENING to CLOSED. */
void wn_job_table_set_running(wn_job_table_t *table, wn_daemon_job_t *job);
void wn_job_table_set_closing(wn_job_table_t *table, wn_daemon_job_t *job);
void wn_job_table_set_closed(wn_job_table_t *table, wn_daemon_job_t *job);

/* Runs the policy on behalf of progress thread @caller, and wakes any other thread that has a lane
 * which may now add. Returns the time at which to run it again. */
uint64_t wn_job_table_run_policy(wn_job_table_t *table, unsigned caller, uint64_t now);

#endif
