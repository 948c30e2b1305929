/* winnow compare: runs the user's job without and with Winnow. */
#include "base/json.h"
#include "tools/common/process.h"
#include "tools/winnow/command.h"
#include "tools/winnow/compare/by_size.h"
#include "tools/winnow/compare/timing.h"
#include "tools/winnow/install.h"
#include "tools/winnow/receipt.h"
#include "tools/winnow/run/job_options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool preloads_winnow(char *const *command)
{
    const char *preload = getenv("LD_PRELOAD");

    for (; *command != NULL; command++) {
        if (strstr(*command, WN_LIBRARY_NAME) != NULL) {
            return true;
        }
    }
    return preload != NULL && strstr(preload, WN_LIBRARY_NAME) != NULL;
}

/* The first run shows whether the program is OSU's. For any other it only warms the caches. */
static int compare(const wn_job_options_t *options, const char *report)
{
    wn_strvec_t lines = {0};
    wn_compared_job_t job;
    wn_osu_table_t table;
    double seconds;

    if (wn_compared_job_init(&job, options->command, report) != WN_OK) {
        return WN_EXIT_USAGE;
    }

    int status = wn_compared_job_run(&job, WN_SIDE_PLAIN, &lines, &seconds);
    wn_osu_table_init(&table, &lines);
    if (status == EXIT_SUCCESS) {
        status = table.count > 0 ? wn_by_size_compare(&job, &table)
                                 : wn_timing_compare(&job, options->runs);
    }
    wn_osu_table_cleanup(&table);
    wn_strvec_cleanup(&lines);
    wn_compared_job_cleanup(&job);
    return status;
}

static const wn_option_t option_table[] = {
    WN_JOB_OPTION_SET,
    {"runs", "N", "timed runs of each kind", wn_option_number,
     .offset = offsetof(wn_job_options_t, runs), .preset = "3", .min = 2, .max = 1000},
};

static const wn_cli_t cli = {
    .program = "winnow compare",
    .usage =
        "usage: winnow compare [OPTION...] -- COMMAND [ARGUMENT...]\n\n"
        "Runs an MPI job without and with Winnow in turn, and prints its wall time and its time\n"
        "in sums. An OSU benchmark runs once each way, and gets a table by size.\n",
    .options = option_table,
    .option_count = WN_COUNT_OF(option_table),
    .operands = WN_OPERANDS_COMMAND,
};

static int compare_main(int argc, char **argv)
{
    wn_job_options_t options;
    char report[PATH_MAX];
    wn_cause_t cause;

    if (wn_job_options_parse(&options, &cli, argc, argv) != WN_OK) {
        return WN_EXIT_USAGE;
    }
    if (preloads_winnow(options.command)) {
        wn_error("both runs would use Winnow: take " WN_LIBRARY_NAME " out of LD_PRELOAD");
        return WN_EXIT_USAGE;
    }
    if (!wn_json_load(&cause)) {
        wn_error("%s", cause.text);
        return EXIT_FAILURE;
    }
    wn_process_defer_stop();
    if (!wn_receipt_create(report)) {
        return EXIT_FAILURE;
    }

    int status = compare(&options, report);
    unlink(report);
    return wn_process_stop_status() != 0 ? wn_process_stop_status() : status;
}

const wn_command_t wn_command_compare = {
    .name = "compare",
    .summary = "time a job without and with Winnow",
    .cli = &cli,
    .main = compare_main,
};
