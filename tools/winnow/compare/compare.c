/* winnow compare: runs the user's OSU benchmark without and with Winnow. */
#include "base/json.h"
#include "base/log.h"
#include "tools/common/process.h"
#include "tools/winnow/command.h"
#include "tools/winnow/compare/osu.h"
#include "tools/winnow/install.h"
#include "tools/winnow/launch/launcher.h"
#include "tools/winnow/receipt.h"
#include "tools/winnow/run/job_options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *title;
    wn_osu_table_t table;
} side_t;

static const char *const check_names[] = {
    [WN_OSU_UNCHECKED] = "",
    [WN_OSU_PASS] = "Pass",
    [WN_OSU_FAIL] = "Fail",
};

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

static bool report_read(const char *path, json_int_t *offloaded, json_int_t *passed)
{
    json_t *report = wn_json.json_load_file(path, 0, NULL);
    bool is_read = wn_json.json_unpack(report, "{sI sI}", "calls_offloaded", offloaded,
                                       "calls_passed", passed) == 0;

    wn_json.json_delete(report);
    return is_read;
}

static bool print_calls(const char *report)
{
    json_int_t offloaded;
    json_int_t passed;

    if (!report_read(report, &offloaded, &passed)) {
        wn_error("rank 0 wrote no report, so Winnow may not have run: see that %s is shared with "
                 "its host, and that 'winnow info' lists an engine for this MPI",
                 report);
        return false;
    }
    printf("# Winnow offloaded %lld of %lld calls, and passed the rest to the MPI.\n", offloaded,
           offloaded + passed);
    return true;
}

static void print_heading(const wn_osu_row_t *row)
{
    if (row->datatype[0] != '\0') {
        printf("# Datatype: %s\n", row->datatype);
    }
    printf("%-12s%14s%14s%10s%s\n", "# Size", "MPI (us)", "Winnow (us)", "Speed-up",
           row->check != WN_OSU_UNCHECKED ? "  Validation" : "");
}

static void print_row(const wn_osu_row_t *plain, const wn_osu_row_t *winnow)
{
    printf("%-12zu%14.2f%14.2f", plain->bytes, plain->microseconds, winnow->microseconds);
    if (winnow->microseconds > 0) {
        printf("%10.2f", plain->microseconds / winnow->microseconds);
    } else {
        printf("%10s", "-");
    }
    if (winnow->check != WN_OSU_UNCHECKED) {
        printf("%12s", check_names[winnow->check]);
    }
    printf("\n");
}

static bool print_table(const wn_osu_table_t *plain, const wn_osu_table_t *winnow)
{
    for (size_t i = 0; i < plain->count; i++) {
        const wn_osu_row_t *row = &plain->rows[i];
        const wn_osu_row_t *twin = wn_osu_table_find(winnow, row);

        if (twin == NULL) {
            wn_error("the run with Winnow has no row for %zu bytes %s", row->bytes, row->datatype);
            return false;
        }
        if (i == 0 || strcmp(row->datatype, row[-1].datatype) != 0) {
            print_heading(row);
        }
        print_row(row, twin);
    }
    printf(
        "# OSU's buffers are dense, so this is Winnow's floor: winnow-bench shows sparse data.\n");
    return true;
}

/* Says what is wrong with a run that ended with @status, if anything, and gives our own status. */
static int side_check(const side_t *side, int status)
{
    for (size_t i = 0; i < side->table.count; i++) {
        const wn_osu_row_t *row = &side->table.rows[i];

        if (row->check == WN_OSU_FAIL) {
            wn_error("OSU's validation failed %s, at %zu bytes %s", side->title, row->bytes,
                     row->datatype);
            return EXIT_FAILURE;
        }
    }
    if (status != EXIT_SUCCESS) {
        wn_error("the command failed %s, with status %d", side->title, status);
        return status;
    }
    if (side->table.count == 0) {
        wn_error("the command printed no OSU latency table %s: expected a '# Size' heading and "
                 "rows, as from osu_allreduce",
                 side->title);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static int side_run(side_t *side, char *const *argv, const wn_strvec_t *environment)
{
    wn_strvec_t lines = {0};

    fprintf(stderr, "winnow: running %s\n", side->title);
    int status = wn_process_capture(argv, environment, &lines);
    wn_osu_table_init(&side->table, &lines);
    status = side_check(side, status);
    for (size_t i = 0; status != EXIT_SUCCESS && i < lines.count; i++) {
        fprintf(stderr, "> %s\n", lines.items[i]);
    }
    wn_strvec_cleanup(&lines);
    return status;
}

static int compare(char *const *command, const char *report)
{
    side_t plain = {.title = "without Winnow"};
    side_t winnow = {.title = "with Winnow"};
    wn_launch_t launch;

    setenv("WINNOW_REPORT", report, 1);
    if (wn_launch_init(&launch, command) != WN_OK) {
        return WN_EXIT_USAGE;
    }

    int status = side_run(&plain, command, NULL);
    if (status == EXIT_SUCCESS) {
        status = side_run(&winnow, launch.argv.items, &launch.environment);
    }
    if (status == EXIT_SUCCESS &&
        !(print_table(&plain.table, &winnow.table) && print_calls(report))) {
        status = EXIT_FAILURE;
    }
    wn_osu_table_cleanup(&plain.table);
    wn_osu_table_cleanup(&winnow.table);
    wn_launch_cleanup(&launch);
    return status;
}

static const wn_cli_t cli = {
    .program = "winnow compare",
    .usage = "usage: winnow compare [OPTION...] -- LAUNCHER ... osu_allreduce [ARGUMENT...]\n\n"
             "Runs the command twice, and prints both average latencies and their ratio.\n"
             "OSU's buffers are dense, so this shows Winnow's floor.\n",
    .options = wn_job_option_table,
    .option_count = WN_JOB_OPTION_COUNT,
    .operands = WN_OPERANDS_COMMAND,
    .hidden_count = WN_JOB_OPTION_COUNT - 1, /* all but --set belong to 'winnow run' */
};

static int compare_main(int argc, char **argv)
{
    wn_job_options_t options;
    char report[PATH_MAX];
    wn_cause_t cause;

    if (wn_job_options_parse(&options, &cli, argc, argv) != WN_OK) {
        return WN_EXIT_USAGE;
    }
    if (options.dry_run || options.report || options.aggregators > 0 || options.trials > 0) {
        wn_error(
            "--aggregators, --trials, --dry-run and --report are options of 'winnow run' only");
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

    int status = compare(options.command, report);
    unlink(report);
    return wn_process_stop_status() != 0 ? wn_process_stop_status() : status;
}

const wn_command_t wn_command_compare = {
    .name = "compare",
    .summary = "run osu_allreduce without and with Winnow",
    .cli = &cli,
    .main = compare_main,
};
