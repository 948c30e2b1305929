/* `winnow status`: asks a daemon for its stats, and prints it. */
#include "agg/control/client.h"
#include "base/json.h"
#include "base/settings.h"
#include "tools/winnow/command.h"
#include "tools/winnow/status/format.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define FORMATS "table|json|prometheus"

enum { FORMAT_TABLE, FORMAT_JSON, FORMAT_PROMETHEUS };

typedef struct {
    const char *address;
    wn_settings_t settings; /* with the daemon and the token of the command line */
    int format;
    bool is_answered;
} query_t;

static bool parse_path(WN_UNUSED const wn_option_t *option, const char *text, void *field)
{
    return snprintf(field, PATH_MAX, "%s", text) < PATH_MAX;
}

static bool choose_json(WN_UNUSED const wn_option_t *option, WN_UNUSED const char *text,
                        void *field)
{
    *(int *)field = FORMAT_JSON;
    return true;
}

#define FIELD(name) .offset = offsetof(query_t, name)

static const wn_option_t option_table[] = {
    {"token-file", "FILE", "the daemon's token (default: WINNOW_TOKEN_FILE)", parse_path,
     FIELD(settings.token_file), .expected = "a shorter path"},
    {"format", "NAME", "table, json or prometheus", wn_option_choice, FIELD(format),
     .preset = "table", .expected = FORMATS},
    {"json", NULL, "the same as --format json", choose_json, FIELD(format)},
};

static const wn_cli_t cli = {
    .program = "winnow status",
    .usage = "usage: winnow status ADDR:PORT [--token-file FILE] [--format NAME]\n\n"
             "Prints a winnow-aggd's policy, memory, lanes, traffic and refusals.\n",
    .options = option_table,
    .option_count = WN_COUNT_OF(option_table),
    .operands = WN_OPERANDS_ONE,
};

static bool parse_arguments(query_t *query, int argc, char **argv)
{
    char **operands;

    if (wn_cli_parse(&cli, argc, argv, query, &operands) != WN_CLI_PROCEED) {
        return false;
    }
    query->address = operands[0];
    if (query->address == NULL) {
        wn_error("no daemon to ask: try 'winnow status ADDR:PORT'");
        return false;
    }
    if (!wn_parse_endpoints(query->address, &query->settings.aggregators) ||
        query->settings.aggregators.count != 1) {
        wn_error("%s is not valid: expected ADDR:PORT", query->address);
        return false;
    }
    if (query->settings.token_file[0] == '\0') {
        wn_error("there is no token: give --token-file FILE, or set WINNOW_TOKEN_FILE");
        return false;
    }
    return true;
}

static void print_answer(void *context, WN_UNUSED size_t index, const wn_daemon_stats_t *stats,
                         const wn_cause_t *cause)
{
    query_t *query = context;

    if (stats == NULL) {
        wn_error("%s: %s", query->address, cause->text);
        return;
    }
    if (query->format == FORMAT_TABLE) {
        wn_stats_print_table(stats);
    } else if (query->format == FORMAT_PROMETHEUS) {
        wn_stats_print_prometheus(stats);
    } else if (!wn_stats_print_json(stats)) {
        wn_error("cannot write JSON: %s", strerror(errno));
        return;
    }
    query->is_answered = true;
}

static int status_main(int argc, char **argv)
{
    query_t query = {0};
    wn_cause_t cause;

    if (wn_settings_read(&query.settings, environ) != WN_OK ||
        !parse_arguments(&query, argc, argv)) {
        return WN_EXIT_USAGE;
    }
    if (query.format == FORMAT_JSON && !wn_json_load(&cause)) {
        wn_error("%s", cause.text);
        return EXIT_FAILURE;
    }
    wn_log_set_level(query.settings.log);
    wn_stats_query(&query.settings, print_answer, &query);
    return query.is_answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

const wn_command_t wn_command_status = {
    .name = "status",
    .summary = "show an aggregator's jobs and traffic",
    .cli = &cli,
    .main = status_main,
};
