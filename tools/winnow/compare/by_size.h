/* Compares an OSU benchmark's latencies without and with Winnow, size by size. */
#ifndef WN_WINNOW_COMPARE_BY_SIZE_H
#define WN_WINNOW_COMPARE_BY_SIZE_H

#include "tools/winnow/compare/job.h"
#include "tools/winnow/compare/osu.h"

/* Takes the table of a run without Winnow, and makes the run with it. Returns our status. */
int wn_by_size_compare(const wn_compared_job_t *job, const wn_osu_table_t *plain);

#endif
