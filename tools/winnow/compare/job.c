#include "tools/winnow/compare/job.h"

#include "base/json.h"
#include "tools/common/process.h"
#include "tools/winnow/launch/launcher.h"

#include <stdlib.h>
#include <unistd.h>

wn_status_t wn_compared_job_init(wn_compared_job_t *job, char *const *command, const char *report)
{
    *job = (wn_compared_job_t){.command = command, .report = report};
    setenv("WINNOW_REPORT", report, 1);
    if (wn_launch_init(&job->winnow, command) != WN_OK) {
        return WN_ERR_INVALID;
    }

    /* A launcher may hand on our own environment, so it must not keep this. */
    setenv("WINNOW_DISABLE", "1", 1);
    wn_status_t status = wn_launch_init(&job->disabled, command);
    unsetenv("WINNOW_DISABLE");
    if (status != WN_OK) {
        wn_launch_cleanup(&job->winnow);
        return status;
    }
    wn_strvec_add(&job->disabled.environment, "WINNOW_DISABLE=1");
    return WN_OK;
}

void wn_compared_job_cleanup(wn_compared_job_t *job)
{
    wn_launch_cleanup(&job->disabled);
    wn_launch_cleanup(&job->winnow);
}

const char *wn_side_title(wn_side_t side)
{
    return side == WN_SIDE_WINNOW ? "with Winnow" : "without Winnow";
}

int wn_compared_job_run(const wn_compared_job_t *job, wn_side_t side, wn_strvec_t *lines,
                        double *seconds)
{
    const wn_launch_t *launch = side == WN_SIDE_WINNOW ? &job->winnow : &job->disabled;

    fprintf(stderr, "winnow: running %s\n", wn_side_title(side));
    if (truncate(job->report, 0) != 0) {
        wn_debug("%s has been removed", job->report);
    }

    uint64_t started = wn_now();
    int status = side == WN_SIDE_PLAIN
                     ? wn_process_capture(job->command, NULL, lines)
                     : wn_process_capture(launch->argv.items, &launch->environment, lines);
    *seconds = wn_seconds(wn_now() - started);
    if (status != EXIT_SUCCESS) {
        wn_error("the command failed %s, with status %d", wn_side_title(side), status);
    }
    for (size_t i = 0; status != EXIT_SUCCESS && i < lines->count; i++) {
        fprintf(stderr, "> %s\n", lines->items[i]);
    }
    return status;
}

bool wn_compared_job_read(const wn_compared_job_t *job, wn_run_report_t *report)
{
    json_t *root = wn_json.json_load_file(job->report, 0, NULL);
    bool is_read = wn_json.json_unpack(root, "{sI sI sF}", "calls_offloaded", &report->offloaded,
                                       "calls_passed", &report->passed, "seconds_in_sums",
                                       &report->seconds_in_sums) == 0;

    wn_json.json_delete(root);
    if (!is_read) {
        wn_error("rank 0 wrote no report, so Winnow may not have run: see that %s is shared with "
                 "its host, and that 'winnow info' lists an engine for this MPI",
                 job->report);
    }
    return is_read;
}

void wn_run_report_print(const wn_run_report_t *report)
{
    printf("# Winnow offloaded %lld of %lld calls, and passed the rest to the MPI.\n",
           report->offloaded, report->offloaded + report->passed);
    if (report->offloaded == 0) {
        puts("# WINNOW_MODE=observe tells whether it could take other sums, such as MPI_Reduce's.");
    }
}
