/* A thread that progresses its share of the lanes, and sleeps when none has work. */
#ifndef WN_DAEMON_PROGRESS_THREAD_H
#define WN_DAEMON_PROGRESS_THREAD_H

#include "agg/daemon/job_table.h"

/* Returns when the table is drained. */
void wn_progress_thread_run(wn_job_table_t *table, unsigned index);

#endif
