/* The thread that opens and closes lanes. Both are slow, so neither the server nor an thread does
 * them. */
#ifndef WN_DAEMON_SETUP_THREAD_H
#define WN_DAEMON_SETUP_THREAD_H

#include "agg/daemon/job_table.h"

/* Returns when the table is drained. */
void wn_setup_thread_run(wn_job_table_t *table, const wn_net_options_t *net_options);

#endif
