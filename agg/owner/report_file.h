/* Writes the report where WINNOW_REPORT says. A thread keeps a file up to date, so that a job that
 * is killed leaves the report of its run so far, and we need no signal handler. */
#ifndef WN_AGG_OWNER_REPORT_FILE_H
#define WN_AGG_OWNER_REPORT_FILE_H

#include "agg/core/context.h"

/* Starts the run's clock. It refuses a file that cannot be written, before a long job is run for
 * it.
 * @context must last until the report is closed. */
wn_status_t wn_report_open(wn_context_t *context, int ranks);

/* Writes the final report. */
void wn_report_close(void);

/* Tells `winnow run --report`, if that has started the job, that a rank has loaded Winnow. */
void wn_report_acknowledge(void);

#endif
