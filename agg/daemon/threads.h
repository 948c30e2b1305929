/* Starts and joins the threads that run beside the server: one setup thread, and the progress
 * threads. They have all signals blocked. */
#ifndef WN_DAEMON_THREADS_H
#define WN_DAEMON_THREADS_H

#include "agg/daemon/job_table.h"

typedef struct {
    pthread_t thread;
    wn_job_table_t *table;
    const wn_net_options_t *net_options; /* for the setup thread */
    unsigned index;                      /* for a progress thread */
} wn_daemon_thread_t;

typedef struct {
    unsigned count;
    wn_daemon_thread_t thread[1 + WN_PROGRESS_THREADS_MAX];
} wn_daemon_threads_t;

/* Some threads may be running even after a failure. So in every case the caller must drain the job
 * table, and then call wn_daemon_threads_join(). */
wn_status_t wn_daemon_threads_start(wn_daemon_threads_t *threads, wn_job_table_t *table,
                                    const wn_net_options_t *net_options, wn_cause_t *cause);

void wn_daemon_threads_join(wn_daemon_threads_t *threads);

#endif
