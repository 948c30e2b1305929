/* The daemon's threads beside the server: one porter, and the adders. They take no signals. */
#ifndef WN_DAEMON_THREADS_H
#define WN_DAEMON_THREADS_H

#include "agg/daemon/job_table.h"

typedef struct {
    pthread_t thread;
    wn_job_table_t *table;
    const wn_net_options_t *net_options; /* the porter's */
    unsigned index;                      /* an thread's */
} wn_daemon_thread_t;

typedef struct {
    unsigned count;
    wn_daemon_thread_t thread[1 + WN_PROGRESS_THREADS_MAX];
} wn_daemon_threads_t;

/* Whatever this gives, drain the table and join the threads. */
wn_status_t wn_daemon_threads_start(wn_daemon_threads_t *threads, wn_job_table_t *table,
                                    const wn_net_options_t *net_options, wn_cause_t *cause);

void wn_daemon_threads_join(wn_daemon_threads_t *threads);

#endif
