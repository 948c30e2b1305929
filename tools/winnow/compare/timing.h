/* Times any program without and with Winnow, in runs that take turns. */
#ifndef WN_WINNOW_COMPARE_TIMING_H
#define WN_WINNOW_COMPARE_TIMING_H

#include "tools/winnow/compare/job.h"

/* Makes @runs runs of each kind, which are at least 2, and prints the result. Returns our status.
 */
int wn_timing_compare(const wn_compared_job_t *job, unsigned runs);

#endif
