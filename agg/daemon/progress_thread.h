/* A progress thread drives its share of the lanes, which is where sums are added. It sleeps when
 * none of them has work. */
#ifndef WN_DAEMON_PROGRESS_THREAD_H
#define WN_DAEMON_PROGRESS_THREAD_H

#include "agg/daemon/job_table.h"

/* The main loop of progress thread @index. It returns when the job table is drained. */
void wn_progress_thread_run(wn_job_table_t *table, unsigned index);

#endif
