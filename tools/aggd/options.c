#include "tools/aggd/options.h"

#include "base/log.h"

#include <unistd.h>

static bool parse_listen(WN_UNUSED const wn_option_t *option, const char *text, void *field)
{
    return wn_parse_endpoint(text, field);
}

static bool parse_memory(WN_UNUSED const wn_option_t *option, const char *text, void *field)
{
    return wn_parse_size(text, field) && *(size_t *)field > 0;
}

#define FIELD(name) .offset = offsetof(wn_daemon_options_t, name)

static const wn_option_t option_table[] = {
    {"listen", "ADDR:PORT", "where jobs connect; port 0 picks a free one", parse_listen,
     FIELD(listen), .expected = "ADDR:PORT, with an IPv6 address in square brackets"},
    {"token-file", "FILE", "the secret that jobs must hold (default: WINNOW_TOKEN_FILE)",
     wn_option_text, FIELD(token_file), .min = 1, .expected = "a file's name"},
    {"memory", "SIZE", "what all lanes together may reserve", parse_memory, FIELD(memory),
     .preset = "2G", .expected = "BYTES[K|M|G], above 0"},
    {"policy", "NAME",
     "whose call goes first (default: fair)\n"
     "  fair  the job that has had least service\n"
     "  fifo  the oldest job\n"
     "  pack  all at once\n"
     "  srtf  the job with least of its WINNOW_JOB_WORK left",
     wn_option_choice, FIELD(policy), .expected = WN_POLICY_CHOICES},
    {"threads", "N", "threads that serve the lanes (default: WINNOW_THREADS, or 1)",
     wn_option_number, FIELD(threads), .min = 1, .max = WN_PROGRESS_THREADS_MAX,
     .expected = "1..64"},
    WN_OPTION_HELP,
    WN_OPTION_VERSION(0),
};

static const wn_cli_t cli = {
    .program = "winnow-aggd",
    .usage = "usage: winnow-aggd --listen ADDR:PORT --token-file FILE [OPTION...]\n\n"
             "Adds for the jobs that name it in WINNOW_AGGREGATORS.\n",
    .epilogue = "SIGTERM lets the calls in progress finish. A second signal ends it at once.\n",
    .options = option_table,
    .option_count = WN_COUNT_OF(option_table),
};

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
        unsigned cores = WN_MIN(settings->aggregator_cores.count, WN_PROGRESS_THREADS_MAX);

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

int wn_daemon_options_parse(wn_daemon_options_t *options, int argc, char **argv)
{
    *options = (wn_daemon_options_t){.policy = WN_POLICY_FAIR};

    int status = wn_cli_parse(&cli, argc, argv, options, NULL);
    if (status == WN_CLI_PROCEED &&
        (take_settings(options) != WN_OK || check_required(options) != WN_OK)) {
        return WN_EXIT_USAGE;
    }
    return status;
}
