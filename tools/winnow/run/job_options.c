#include "tools/winnow/run/job_options.h"

#include "base/log.h"
#include "base/settings.h"
#include "tools/common/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Every trial's seed fits 32 bits, which is all that some generators take. */
enum { TRIALS_MAX = 1000000, SEED_MAX = INT32_MAX };

bool wn_job_option_set(WN_UNUSED const wn_option_t *option, const char *text, WN_UNUSED void *field)
{
    const char *bare = wn_text_after(text, "WINNOW_");
    const char *equals = strchr(text, '=');

    if (equals == NULL) {
        return false;
    }

    char *variable = wn_text_format("WINNOW_%s", bare != NULL ? bare : text);
    bool is_known = wn_settings_warn_unknown((char *const[]){variable, NULL}) == 0;
    if (is_known) {
        variable[strcspn(variable, "=")] = '\0';
        setenv(variable, equals + 1, 1);
    }
    free(variable);
    return is_known;
}

static bool parse_report(const wn_option_t *option, const char *text, void *field)
{
    setenv("WINNOW_REPORT", text != NULL && *text != '\0' ? text : "1", 1);
    return wn_option_flag(option, text, field);
}

static bool parse_seed(const wn_option_t *option, const char *text, void *field)
{
    wn_job_options_t *options = field;

    options->has_seed = true;
    return wn_option_number(option, text, &options->seed);
}

#define FIELD(name) .offset = offsetof(wn_job_options_t, name)

const wn_option_t wn_job_option_table[] = {
    WN_JOB_OPTION_SET,
    {"report", "FILE", "print a summary at the end, or write it to FILE as JSON", parse_report,
     FIELD(report), .is_value_optional = true},
    {"aggregators", "N", "run winnow-aggd on the last N nodes of the Slurm allocation",
     wn_option_number, FIELD(aggregators), .max = WN_ENDPOINTS_MAX},
    {"token-dir", "DIR", "where all nodes can read their token (default: here)", wn_option_text,
     FIELD(token_directory)},
    {"trials", "N", "run the job N times; needs --log-dir", wn_option_number, FIELD(trials),
     .min = 1, .max = TRIALS_MAX},
    {"log-dir", "DIR", "keep the trials' logs and reports in a new directory under DIR",
     wn_option_text, FIELD(log_directory)},
    {"seed", "S", "the first trial's TRIAL_SEED (default: a random one)", parse_seed,
     .max = SEED_MAX},
    {"dry-run", NULL, "print the command instead of running it", wn_option_flag, FIELD(dry_run)},
};

static wn_status_t options_check_trials(wn_job_options_t *options)
{
    if (options->trials == 0 && (options->log_directory != NULL || options->has_seed)) {
        wn_error("--log-dir and --seed belong to --trials: add --trials N");
        return WN_ERR_INVALID;
    }
    if (options->trials == 0) {
        return WN_OK;
    }
    if (options->log_directory == NULL || *options->log_directory == '\0') {
        wn_error("--trials needs a place for its results: add --log-dir DIR");
        return WN_ERR_INVALID;
    }
    if (options->report) {
        wn_error("--trials writes a report for each trial: leave out --report");
        return WN_ERR_INVALID;
    }
    if (!options->has_seed && getrandom(&options->seed, sizeof options->seed, 0) < 0) {
        wn_error("cannot draw a random seed: give one with --seed");
        return WN_ERR_IO;
    }
    options->seed &= SEED_MAX;
    return WN_OK;
}

/* Makes the path in the variable @name absolute, because the ranks may start in another
 * directory. */
static void make_absolute(const char *name)
{
    const char *path = getenv(name);

    if (path != NULL && *path != '\0') {
        char *absolute = wn_path_absolute(path);

        setenv(name, absolute, 1);
        free(absolute);
    }
}

wn_status_t wn_job_options_parse(wn_job_options_t *options, const wn_cli_t *cli, int argc,
                                 char **argv)
{
    wn_settings_t settings;

    *options = (wn_job_options_t){.token_directory = "."};
    if (wn_cli_parse(cli, argc, argv, options, &options->command) != WN_CLI_PROCEED) {
        return WN_ERR_INVALID;
    }
    if (options->command[0] == NULL) {
        wn_error("no command to run: try 'winnow %s -- mpirun -np 2 PROGRAM'", argv[0]);
        return WN_ERR_INVALID;
    }
    if (options_check_trials(options) != WN_OK) {
        return WN_ERR_INVALID;
    }
    make_absolute("WINNOW_CONFIG");
    make_absolute("WINNOW_PLAN");
    make_absolute("WINNOW_TOKEN_FILE");
    return wn_settings_read(&settings, environ);
}
