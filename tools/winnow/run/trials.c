#include "tools/winnow/run/trials.h"

#include "base/log.h"
#include "tools/common/process.h"
#include "tools/winnow/launch/launcher.h"
#include "tools/winnow/run/system_info.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const wn_job_options_t *options;
    const wn_allocation_t *allocation;
    char *directory;
    FILE *summary;
} series_t;

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        mkdir(path, ACCESSPERMS); /* a failure shows when we make the last part */
        *slash = '/';
    }
}

/* Creates the next free run-NNN directory. mkdir() fails if the name is taken, so jobs that start
 * together still get different ones. */
static bool series_claim_directory(series_t *series)
{
    char *parent = wn_path_absolute(series->options->log_directory);
    int error = EEXIST;

    for (unsigned run = 1; error == EEXIST; run++) {
        free(series->directory);
        series->directory = wn_text_format("%s/run-%03u", parent, run);
        if (series->options->dry_run) {
            error = access(series->directory, F_OK) == 0 ? EEXIST : 0;
        } else {
            make_parents(series->directory);
            error = mkdir(series->directory, ACCESSPERMS) == 0 ? 0 : errno;
        }
    }
    if (error != 0) {
        wn_error("cannot make %s: %s; choose another --log-dir", series->directory,
                 strerror(error));
    }
    free(parent);
    return error == 0;
}

static FILE *series_create(const series_t *series, const char *name)
{
    char *path = wn_text_format("%s/%s", series->directory, name);
    FILE *file = fopen(path, "wxe");

    if (file == NULL) {
        wn_error("cannot create %s: %s", path, strerror(errno));
    }
    free(path);
    return file;
}

static bool series_close(const series_t *series, FILE *file)
{
    bool has_failed = ferror(file) != 0;

    if (fclose(file) != 0 || has_failed) {
        wn_error("cannot write in %s: is the disk full?", series->directory);
        return false;
    }
    return true;
}

static bool series_write_system_info(const series_t *series)
{
    wn_launch_t launch;
    FILE *file = series_create(series, "system.txt");

    if (file == NULL) {
        return false;
    }
    fprintf(file, "trials: %u\nseed: %u\n", series->options->trials, series->options->seed);
    if (wn_launch_init(&launch, series->options->command) == WN_OK) {
        wn_system_info_print(series->options->command, &launch, file);
        wn_launch_cleanup(&launch);
    }
    return series_close(series, file);
}

static unsigned trial_seed(const series_t *series, unsigned trial)
{
    return series->options->seed + trial - 1;
}

static void export(const char *name, char *value)
{
    setenv(name, value, 1);
    free(value);
}

static wn_status_t trial_prepare(const series_t *series, unsigned trial, wn_launch_t *launch)
{
    export(WN_TRIAL_NUMBER, wn_text_format("%u", trial));
    export(WN_TRIAL_SEED, wn_text_format("%u", trial_seed(series, trial)));
    export("WINNOW_REPORT", wn_text_format("%s/trial-%03u.json", series->directory, trial));
    return wn_launch_init_within(launch, series->options->command, series->allocation);
}

static int trial_launch(const series_t *series, unsigned trial)
{
    char name[sizeof "trial-4294967295.log"];
    int status = EXIT_FAILURE;
    wn_launch_t launch;
    FILE *log;

    if (trial_prepare(series, trial, &launch) != WN_OK) {
        return status;
    }
    snprintf(name, sizeof name, "trial-%03u.log", trial);
    if (series->options->dry_run) {
        wn_launch_print(&launch, stdout);
        status = EXIT_SUCCESS;
    } else if ((log = series_create(series, name)) != NULL) {
        status = wn_process_run(launch.argv.items, &launch.environment, fileno(log));
        fclose(log);
    }
    wn_launch_cleanup(&launch);
    return status;
}

/* The trial's row is flushed at once, so that a series that is killed keeps its results so far. */
static int trial_run(const series_t *series, unsigned trial)
{
    uint64_t start = wn_now();
    int status = trial_launch(series, trial);
    double seconds = wn_seconds(wn_now() - start);
    unsigned seed = trial_seed(series, trial);

    fprintf(series->summary, "%u,%u,%d,%.3f\n", trial, seed, status, seconds);
    fflush(series->summary);
    printf("trial %u of %u, seed %u: %s with status %d in %.1f s\n", trial, series->options->trials,
           seed, status == 0 ? "passed" : "FAILED", status, seconds);
    fflush(stdout);
    return status;
}

static int series_run(series_t *series)
{
    unsigned count = series->options->trials;
    unsigned passed = 0;
    int first_failure = 0;

    if (!series_write_system_info(series) ||
        (series->summary = series_create(series, "summary.csv")) == NULL) {
        return EXIT_FAILURE;
    }
    fprintf(series->summary, "trial,seed,status,seconds\n");
    for (unsigned trial = 1; trial <= count && wn_process_stop_status() == 0; trial++) {
        int status = trial_run(series, trial);

        passed += status == 0;
        first_failure = first_failure != 0 ? first_failure : status;
    }
    printf("%u of %u trials passed; the results are in %s\n", passed, count, series->directory);
    return series_close(series, series->summary) ? first_failure : EXIT_FAILURE;
}

static int series_print_dry_run(const series_t *series)
{
    int status = EXIT_SUCCESS;

    for (unsigned trial = 1; trial <= series->options->trials && status == 0; trial++) {
        status = trial_launch(series, trial);
    }
    return status;
}

int wn_trials_run(const wn_job_options_t *options, const wn_allocation_t *allocation)
{
    series_t series = {.options = options, .allocation = allocation};
    int status = EXIT_FAILURE;

    if (series_claim_directory(&series)) {
        status = options->dry_run ? series_print_dry_run(&series) : series_run(&series);
    }
    free(series.directory);
    return status;
}
