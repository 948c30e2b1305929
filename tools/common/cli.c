#include "tools/common/cli.h"

#include "base/log.h"
#include "base/value.h"
#include "tools/common/text.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPTIONS_MAX = 32 };

/* What getopt_long() returns for an operand, and for the long form of the first option. */
enum { KEY_OPERAND = 1, KEY_FIRST_LONG = UCHAR_MAX + 1 };

bool wn_option_flag(WN_UNUSED const wn_option_t *option, WN_UNUSED const char *text, void *field)
{
    *(bool *)field = true;
    return true;
}

bool wn_option_text(const wn_option_t *option, const char *text, void *field)
{
    *(const char **)field = text;
    return strlen(text) >= option->min;
}

bool wn_option_number(const wn_option_t *option, const char *text, void *field)
{
    return wn_parse_number(text, option->max, field) && *(unsigned *)field >= option->min;
}

bool wn_option_choice(const wn_option_t *option, const char *text, void *field)
{
    return wn_parse_choice(text, option->expected, field);
}

bool wn_option_list(const wn_option_t *option, const char *text, void *field)
{
    char *copy = wn_check_alloc(strdup(text));
    bool is_valid = true;

    for (char *rest = copy; is_valid && rest != NULL;) {
        is_valid = option->append(strsep(&rest, ","), field);
    }
    free(copy);
    return is_valid;
}

/* Returns the option as the help spells it, such as "-o, --output FILE", for the caller to free. */
static char *option_synopsis(const wn_option_t *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    const char *lead = option->letter != 0 ? letter : "";

    if (option->value == NULL) {
        return wn_text_format("%3s --%s", lead, option->name);
    }
    return wn_text_format(option->is_value_optional ? "%3s --%s[=%s]" : "%3s --%s %s", lead,
                          option->name, option->value);
}

static void option_print_help(const wn_option_t *option, int width)
{
    char *synopsis = option_synopsis(option);
    const char *line = option->help;

    printf("  %-*s  ", width, synopsis);
    for (const char *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
        printf("%.*s\n  %*s  ", (int)(end - line), line, width, "");
    }
    fputs(line, stdout);
    if (option->preset != NULL) {
        printf(" (default: %s)", option->preset);
    }
    putchar('\n');
    free(synopsis);
}

void wn_cli_print_help(const wn_cli_t *cli)
{
    size_t count = cli->option_count;
    size_t width = 0;

    for (size_t i = 0; i < count; i++) {
        char *synopsis = option_synopsis(&cli->options[i]);

        width = WN_MAX(width, strlen(synopsis));
        free(synopsis);
    }
    printf("%s%s", cli->usage, count > 0 ? "\n" : "");
    for (size_t i = 0; i < count; i++) {
        option_print_help(&cli->options[i], (int)width);
    }
    if (cli->epilogue != NULL) {
        printf("\n%s", cli->epilogue);
    }
}

static WN_PRINTF(2, 3) int refuse(const wn_cli_t *cli, const char *format, ...)
{
    char text[768];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!cli->is_silent) {
        wn_error("%s", text);
    }
    return WN_EXIT_USAGE;
}

static int answer(const wn_cli_t *cli, const wn_option_t *option)
{
    if (cli->is_silent) {
        return EXIT_SUCCESS;
    }
    if (strcmp(option->name, "help") == 0) {
        wn_cli_print_help(cli);
    } else {
        printf("%s %s\n", cli->program, PACKAGE_VERSION);
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int take_option(const wn_cli_t *cli, const wn_option_t *option, const char *text,
                       void *target)
{
    if (option->parse == NULL) {
        return answer(cli, option);
    }
    if (option->parse(option, text, (char *)target + option->offset)) {
        return WN_CLI_PROCEED;
    }
    if (option->expected == NULL) {
        return refuse(cli, "bad --%s '%.200s': expected a whole number from %u to %u", option->name,
                      text, option->min, option->max);
    }
    return refuse(cli, "bad --%s '%.200s': expected %s", option->name, text, option->expected);
}

static int take_operand(const wn_cli_t *cli, char **operand, char ***first)
{
    if (cli->operands == WN_OPERANDS_NONE || **first != NULL) {
        return refuse(cli, "unexpected argument '%s': see '%s --help'", *operand, cli->program);
    }
    *first = operand;
    return WN_CLI_PROCEED;
}

/* The options in the two forms that getopt_long() takes. */
typedef struct {
    struct option longs[OPTIONS_MAX + 1];
    char shorts[sizeof "+:" + 2 * (size_t)OPTIONS_MAX];
} getopt_tables_t;

static void getopt_tables_init(getopt_tables_t *tables, const wn_cli_t *cli)
{
    /* '+' stops at the first operand, and '-' returns each in turn. ':' silences getopt_long(). */
    *tables = (getopt_tables_t){.shorts = {cli->operands == WN_OPERANDS_COMMAND ? '+' : '-', ':'}};
    assert(cli->option_count <= OPTIONS_MAX);

    char *end = strchr(tables->shorts, '\0');
    for (size_t i = 0; i < cli->option_count; i++) {
        const wn_option_t *option = &cli->options[i];
        int has_arg = option->value != NULL ? required_argument : no_argument;

        has_arg = option->is_value_optional ? optional_argument : has_arg;
        tables->longs[i] = (struct option){option->name, has_arg, NULL, KEY_FIRST_LONG + (int)i};
        if (option->letter != 0) {
            *end++ = option->letter;
            end = stpcpy(end, has_arg == required_argument ? ":" : "");
        }
    }
}

/* Acts on what getopt_long() returned for the argument at @word. */
static int take_key(const wn_cli_t *cli, int key, char **word, void *target, char ***operands)
{
    if (key == KEY_OPERAND) {
        return take_operand(cli, word, operands);
    }
    if (key == ':') {
        return refuse(cli, "%s needs a value", *word);
    }
    for (size_t i = 0; i < cli->option_count; i++) {
        if (key == KEY_FIRST_LONG + (int)i || key == cli->options[i].letter) {
            return take_option(cli, &cli->options[i], optarg, target);
        }
    }
    return refuse(cli, "%s is not an option: '%s --help' lists them", *word, cli->program);
}

int wn_cli_parse(const wn_cli_t *cli, int argc, char **argv, void *target, char ***operands)
{
    char **first_operand = &argv[argc];
    int status = WN_CLI_PROCEED;
    getopt_tables_t tables;

    for (size_t i = 0; i < cli->option_count && status == WN_CLI_PROCEED; i++) {
        if (cli->options[i].preset != NULL) {
            status = take_option(cli, &cli->options[i], cli->options[i].preset, target);
        }
    }

    getopt_tables_init(&tables, cli);
    optind = 0; /* makes getopt_long() start afresh, at argv[1] */
    for (int at = 1, key; status == WN_CLI_PROCEED &&
                          (key = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1;
         at = optind) {
        status = take_key(cli, key, &argv[at], target, &first_operand);
    }

    /* What is left follows "--", or is the command. */
    if (cli->operands == WN_OPERANDS_COMMAND) {
        first_operand = &argv[optind];
    } else {
        for (int at = optind; at < argc && status == WN_CLI_PROCEED; at++) {
            status = take_operand(cli, &argv[at], &first_operand);
        }
    }
    if (operands != NULL) {
        *operands = first_operand;
    }
    return status;
}

bool wn_cli_needs_no_mpi(int argc, char **argv)
{
    bool is_in_job = getenv("PMIX_RANK") != NULL || getenv("PMI_RANK") != NULL;

    return argc == 2 && !is_in_job &&
           (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "--version") == 0);
}
