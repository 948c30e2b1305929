/* Repeats a job, and keeps each trial's log and report in a directory that no earlier run has used.
 */
#ifndef WN_WINNOW_RUN_TRIALS_H
#define WN_WINNOW_RUN_TRIALS_H

#include "tools/winnow/run/job_options.h"
#include "tools/winnow/slurm/allocation.h"

/* Gives the exit status of the first trial that failed, or 0. A signal to stop ends the series.
 * With options->dry_run, only prints the commands. */
int wn_trials_run(const wn_job_options_t *options, const wn_allocation_t *allocation);

#endif
