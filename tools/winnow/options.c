#include "tools/winnow/options.h"

#include "base/log.h"
#include "base/settings.h"
#include "tools/winnow/words.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static wn_status_t set_setting(const char *assignment)
{
    const char *bare = wn_text_after(assignment, "WINNOW_");
    const char *equals = strchr(assignment, '=');
    wn_words_t entry = {0};
    wn_status_t status = WN_ERR_INVALID;

    if (equals == NULL) {
        wn_error("--set %s has no value: expected NAME=VALUE", assignment);
        return status;
    }
    wn_words_add(&entry, "WINNOW_%s", bare != NULL ? bare : assignment);
    if (wn_settings_warn_unknown(entry.word) > 0) {
        wn_error("--set %s names no setting", assignment);
    } else {
        entry.word[0][strcspn(entry.word[0], "=")] = '\0';
        setenv(entry.word[0], equals + 1, 1);
        status = WN_OK;
    }
    wn_words_cleanup(&entry);
    return status;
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
    default:
        wn_error("%s needs a value", word);
        return WN_ERR_INVALID;
    }
}

/* The ranks may start in another directory. Links are left alone, as other hosts' may differ. */
static void make_absolute(const char *name)
{
    const char *path = getenv(name);
    char directory[PATH_MAX];
    wn_words_t absolute = {0};

    if (path != NULL && *path != '\0' && *path != '/' &&
        getcwd(directory, sizeof directory) != NULL) {
        wn_words_add(&absolute, "%s/%s", directory, path);
        setenv(name, absolute.word[0], 1);
        wn_words_cleanup(&absolute);
    }
}

wn_status_t wn_options_parse(wn_options_t *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"set", required_argument, NULL, 's'},
        {"report", optional_argument, NULL, 'r'},
        {"dry-run", no_argument, NULL, 'n'},
        {0},
    };
    wn_settings_t settings;
    int option;

    *options = (wn_options_t){0};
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
    options->command = argv + optind;
    make_absolute("WINNOW_CONFIG");
    make_absolute("WINNOW_PLAN");
    make_absolute("WINNOW_TOKEN_FILE");
    return wn_settings_read(&settings, environ);
}
