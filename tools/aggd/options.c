#include "tools/aggd/options.h"

#include "base/log.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_MEMORY (2048 * WN_MIB)

static const char help[] =
    "usage: winnow-aggd --listen ADDR:PORT --token-file FILE [OPTION...]\n\n"
    "Adds for the jobs that name it in WINNOW_AGGREGATORS.\n\n"
    "  --listen ADDR:PORT  where jobs connect; port 0 picks a free one\n"
    "  --token-file FILE   the secret that jobs must hold (default: WINNOW_TOKEN_FILE)\n"
    "  --memory SIZE       what all lanes together may reserve (default: 2G)\n"
    "  --policy NAME       whose call goes first (default: fair)\n"
    "                        fair  the job that has had least service\n"
    "                        fifo  the oldest job\n"
    "                        pack  all at once\n"
    "                        srtf  the job with least of its WINNOW_JOB_WORK left\n"
    "  --threads N         threads to deal the lanes among (default: WINNOW_THREADS, or 1)\n"
    "  --help, --version\n\n"
    "SIGTERM lets the calls in progress finish. A second signal ends it at once.\n";

static wn_status_t expect(bool is_valid, const char *name, const char *syntax)
{
    if (!is_valid) {
        wn_error("--%s %.200s is not valid: expected %s", name, optarg, syntax);
        return WN_ERR_INVALID;
    }
    return WN_OK;
}

static wn_status_t take_policy(wn_daemon_options_t *options)
{
    int position = 0;
    bool is_valid = wn_parse_choice(optarg, WN_POLICY_CHOICES, &position);

    options->policy = position;
    return expect(is_valid, "policy", WN_POLICY_CHOICES);
}

static wn_status_t take_option(wn_daemon_options_t *options, int option, const char *word)
{
    switch (option) {
    case 'l':
        return expect(wn_parse_endpoint(optarg, &options->listen), "listen",
                      "ADDR:PORT, with an IPv6 address in square brackets");
    case 'f':
        options->token_file = optarg;
        return expect(*optarg != '\0', "token-file", "FILE");
    case 'm':
        return expect(wn_parse_size(optarg, &options->memory) && options->memory > 0, "memory",
                      "BYTES[K|M|G], above 0");
    case 'p':
        return take_policy(options);
    case 't':
        return expect(wn_parse_number(optarg, WN_ADDERS_MAX, &options->threads) &&
                          options->threads > 0,
                      "threads", "1..64");
    case 'h':
    case 'v':
        fputs(option == 'h' ? help : "winnow-aggd " PACKAGE_VERSION "\n", stdout);
        exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    case ':':
        wn_error("%s needs a value", word);
        return WN_ERR_INVALID;
    default:
        wn_error("%s is not an option: 'winnow-aggd --help' lists them", word);
        return WN_ERR_INVALID;
    }
}

static wn_status_t take_settings(wn_daemon_options_t *options)
{
    wn_settings_t *settings = &options->settings;

    if (wn_settings_read(settings, environ) != WN_OK) {
        return WN_ERR_INVALID;
    }
    wn_log_set_level(settings->log);
    wn_settings_warn_unknown(environ);
    wn_settings_warn_unneeded(settings);
    if (options->token_file == NULL) {
        options->token_file = settings->token_file;
    }
    if (options->threads == 0) {
        unsigned cores = WN_MIN(settings->aggregator_cores.count, WN_ADDERS_MAX);

        options->threads = settings->threads > 0 ? settings->threads : WN_MAX(cores, 1);
    }
    return WN_OK;
}

static wn_status_t check_required(const wn_daemon_options_t *options)
{
    if (options->listen.host[0] == '\0') {
        wn_error("there is no address to listen on: give --listen ADDR:PORT");
        return WN_ERR_INVALID;
    }
    if (options->token_file[0] == '\0') {
        wn_error("there is no token: give --token-file FILE, or set WINNOW_TOKEN_FILE");
        return WN_ERR_INVALID;
    }
    return WN_OK;
}

wn_status_t wn_daemon_options_parse(wn_daemon_options_t *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"listen", required_argument, NULL, 'l'},  {"token-file", required_argument, NULL, 'f'},
        {"memory", required_argument, NULL, 'm'},  {"policy", required_argument, NULL, 'p'},
        {"threads", required_argument, NULL, 't'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},       {0},
    };
    int option;

    *options = (wn_daemon_options_t){.memory = DEFAULT_MEMORY, .policy = WN_POLICY_FAIR};
    for (int at = optind; (option = getopt_long(argc, argv, "+:h", known, NULL)) != -1;
         at = optind) {
        wn_status_t status = take_option(options, option, argv[at]);

        if (status != WN_OK) {
            return status;
        }
    }
    if (optind < argc) {
        return take_option(options, '?', argv[optind]);
    }
    return take_settings(options) == WN_OK ? check_required(options) : WN_ERR_INVALID;
}
