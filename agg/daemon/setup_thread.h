/* The setup thread opens and closes lanes. Both are slow, and would hold up other jobs if the
 * server or a progress thread did them. */
#ifndef WN_DAEMON_SETUP_THREAD_H
#define WN_DAEMON_SETUP_THREAD_H

#include "agg/daemon/job_table.h"

/* The thread's main loop. It returns when the job table is drained. */
void wn_setup_thread_run(wn_job_table_t *table, const wn_net_options_t *net_options);

#endif
