/* `winnow status`: asks a daemon for its census, and prints it. */
#include "agg/control/client.h"
#include "base/settings.h"
#include "tools/winnow/command.h"
#include "tools/winnow/status_format.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#define FORMATS "table|json|prometheus"

enum { FORMAT_TABLE, FORMAT_JSON, FORMAT_PROMETHEUS };

typedef struct {
    const char *address;
    wn_settings_t settings; /* with the daemon and the token of the command line */
    int format;
    bool is_answered;
} inquiry_t;

static bool take_address(inquiry_t *inquiry, const char *word)
{
    if (inquiry->address != NULL) {
        wn_error("%s is one address too many: ask one daemon at a time", word);
        return false;
    }
    if (!wn_parse_endpoints(word, &inquiry->settings.aggregators) ||
        inquiry->settings.aggregators.count != 1) {
        wn_error("%s is not valid: expected ADDR:PORT", word);
        return false;
    }
    inquiry->address = word;
    return true;
}

static bool take_token_file(inquiry_t *inquiry, const char *path)
{
    if (snprintf(inquiry->settings.token_file, PATH_MAX, "%s", path) >= PATH_MAX) {
        wn_error("--token-file %.100s... is too long a path", path);
        return false;
    }
    return true;
}

static bool take_option(inquiry_t *inquiry, int option, const char *word)
{
    switch (option) {
    case 1:
        return take_address(inquiry, word);
    case 't':
        return take_token_file(inquiry, optarg);
    case 'j':
        inquiry->format = FORMAT_JSON;
        return true;
    case 'f':
        if (!wn_parse_choice(optarg, FORMATS, &inquiry->format)) {
            wn_error("--format %s is not valid: expected " FORMATS, optarg);
            return false;
        }
        return true;
    case ':':
        wn_error("%s needs a value", word);
        return false;
    default:
        wn_error("%s is not an option: 'winnow status --help' lists them", word);
        return false;
    }
}

static bool parse_arguments(inquiry_t *inquiry, int argc, char **argv)
{
    static const struct option known[] = {
        {"token-file", required_argument, NULL, 't'},
        {"format", required_argument, NULL, 'f'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    int option;

    for (int at = optind; (option = getopt_long(argc, argv, "-:", known, NULL)) != -1;
         at = optind) {
        if (!take_option(inquiry, option, argv[at])) {
            return false;
        }
    }
    for (; optind < argc; optind++) {
        if (!take_address(inquiry, argv[optind])) {
            return false;
        }
    }
    if (inquiry->address == NULL) {
        wn_error("no daemon to ask: try 'winnow status ADDR:PORT'");
        return false;
    }
    if (inquiry->settings.token_file[0] == '\0') {
        wn_error("there is no token: give --token-file FILE, or set WINNOW_TOKEN_FILE");
        return false;
    }
    return true;
}

static void print_answer(void *context, WN_UNUSED size_t index, const wn_census_t *census,
                         const wn_cause_t *cause)
{
    static void (*const printers[])(const wn_census_t *) = {
        [FORMAT_TABLE] = wn_census_print_table,
        [FORMAT_JSON] = wn_census_print_json,
        [FORMAT_PROMETHEUS] = wn_census_print_prometheus,
    };
    inquiry_t *inquiry = context;

    if (census == NULL) {
        wn_error("%s: %s", inquiry->address, cause->text);
        return;
    }
    printers[inquiry->format](census);
    inquiry->is_answered = true;
}

static int status_main(int argc, char **argv)
{
    inquiry_t inquiry = {0};

    if (wn_settings_read(&inquiry.settings, environ) != WN_OK ||
        !parse_arguments(&inquiry, argc, argv)) {
        return WN_EXIT_USAGE;
    }
    wn_log_set_level(inquiry.settings.log);
    wn_census_ask(&inquiry.settings, print_answer, &inquiry);
    return inquiry.is_answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

const wn_command_t wn_command_status = {
    .name = "status",
    .summary = "show an aggregator's jobs and traffic",
    .help = "usage: winnow status ADDR:PORT [--token-file FILE] [--format NAME]\n\n"
            "Prints a winnow-aggd's policy, memory, lanes, traffic and refusals.\n\n"
            "  --token-file FILE  the daemon's token (default: WINNOW_TOKEN_FILE)\n"
            "  --format NAME      table (the default), json or prometheus\n"
            "  --json             the same as --format json\n",
    .main = status_main,
};
