#include "tools/winnow/options.h"

#include "base/log.h"
#include "base/settings.h"
#include "tools/common/strvec.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Every trial's seed fits 32 bits, which is all that some generators take. */
enum { TRIALS_MAX = 1000000, SEED_MAX = INT32_MAX };

static wn_status_t set_setting(const char *assignment)
{
    const char *bare = wn_text_after(assignment, "WINNOW_");
    const char *equals = strchr(assignment, '=');
    wn_strvec_t entry = {0};
    wn_status_t status = WN_ERR_INVALID;

    if (equals == NULL) {
        wn_error("--set %s has no value: expected NAME=VALUE", assignment);
        return status;
    }
    wn_strvec_add(&entry, "WINNOW_%s", bare != NULL ? bare : assignment);
    if (wn_settings_warn_unknown(entry.items) > 0) {
        wn_error("--set %s names no setting", assignment);
    } else {
        entry.items[0][strcspn(entry.items[0], "=")] = '\0';
        setenv(entry.items[0], equals + 1, 1);
        status = WN_OK;
    }
    wn_strvec_cleanup(&entry);
    return status;
}

static wn_status_t take_number(const char *option, unsigned least, unsigned most, unsigned *number)
{
    if (!wn_parse_number(optarg, most, number) || *number < least) {
        wn_error("%s takes a whole number from %u to %u, not '%s'", option, least, most, optarg);
        return WN_ERR_INVALID;
    }
    return WN_OK;
}

static wn_status_t options_take(wn_options_t *options, int option, const char *word)
{
    switch (option) {
    case 's':
        return set_setting(optarg);
    case 'r':
        options->report = true;
        setenv("WINNOW_REPORT", optarg != NULL && *optarg != '\0' ? optarg : "1", 1);
        return WN_OK;
    case 'n':
        options->dry_run = true;
        return WN_OK;
    case 'a':
        return take_number("--aggregators", 0, WN_ENDPOINTS_MAX, &options->aggregators);
    case 'k':
        options->token_directory = optarg;
        return WN_OK;
    case 't':
        return take_number("--trials", 1, TRIALS_MAX, &options->trials);
    case 'l':
        options->log_directory = optarg;
        return WN_OK;
    case 'e':
        options->has_seed = true;
        return take_number("--seed", 0, SEED_MAX, &options->seed);
    default:
        wn_error("%s needs a value", word);
        return WN_ERR_INVALID;
    }
}

static wn_status_t options_settle_trials(wn_options_t *options)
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

/* The ranks may start in another directory. */
static void make_absolute(const char *name)
{
    const char *path = getenv(name);

    if (path != NULL && *path != '\0') {
        char *absolute = wn_path_absolute(path);

        setenv(name, absolute, 1);
        free(absolute);
    }
}

wn_status_t wn_options_parse(wn_options_t *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"set", required_argument, NULL, 's'},
        {"report", optional_argument, NULL, 'r'},
        {"dry-run", no_argument, NULL, 'n'},
        {"aggregators", required_argument, NULL, 'a'},
        {"token-dir", required_argument, NULL, 'k'},
        {"trials", required_argument, NULL, 't'},
        {"log-dir", required_argument, NULL, 'l'},
        {"seed", required_argument, NULL, 'e'},
        {0},
    };
    wn_settings_t settings;
    int option;

    *options = (wn_options_t){.token_directory = "."};
    for (int at = optind; (option = getopt_long(argc, argv, "+:", known, NULL)) != -1;
         at = optind) {
        if (option == '?') {
            wn_error("%s is not an option: 'winnow %s --help' lists them", argv[at], argv[0]);
            return WN_ERR_INVALID;
        }
        if (options_take(options, option, argv[at]) != WN_OK) {
            return WN_ERR_INVALID;
        }
    }
    if (optind == argc) {
        wn_error("no command to run: try 'winnow %s -- mpirun -np 2 PROGRAM'", argv[0]);
        return WN_ERR_INVALID;
    }
    if (options_settle_trials(options) != WN_OK) {
        return WN_ERR_INVALID;
    }
    options->command = argv + optind;
    make_absolute("WINNOW_CONFIG");
    make_absolute("WINNOW_PLAN");
    make_absolute("WINNOW_TOKEN_FILE");
    return wn_settings_read(&settings, environ);
}
