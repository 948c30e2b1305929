/* The user's job, as `winnow compare` runs it. */
#ifndef WN_WINNOW_COMPARE_JOB_H
#define WN_WINNOW_COMPARE_JOB_H

#include "base/status.h"
#include "tools/winnow/launch/launch.h"

/* A disabled Winnow passes every call on, and only times the sums. */
typedef enum { WN_SIDE_PLAIN, WN_SIDE_DISABLED, WN_SIDE_WINNOW } wn_side_t;

typedef struct {
    char *const *command;
    const char *report; /* the file that rank 0 writes */
    wn_launch_t winnow;
    wn_launch_t disabled;
} wn_compared_job_t;

typedef struct {
    long long offloaded;
    long long passed;
    double seconds_in_sums;
} wn_run_report_t;

/* On success, the caller must clean the job up. */
wn_status_t wn_compared_job_init(wn_compared_job_t *job, char *const *command, const char *report);
void wn_compared_job_cleanup(wn_compared_job_t *job);

const char *wn_side_title(wn_side_t side);

/* Runs the job once, adds its output to @lines, and returns its status. If that is not 0, it says
 * so and shows the output. */
int wn_compared_job_run(const wn_compared_job_t *job, wn_side_t side, wn_strvec_t *lines,
                        double *seconds);

/* Reads the latest run's report, or says why there is none. */
bool wn_compared_job_read(const wn_compared_job_t *job, wn_run_report_t *report);

void wn_run_report_print(const wn_run_report_t *report);

#endif
