/* The tools' command-line parser. */
#include "tools/common/cli.h"
#include "tools/common/strvec.h"
#include "unit_tests/base/said.h"
#include "unit_tests/unit.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    unsigned count;
    int colour;
    const char *name;
    bool is_quiet;
    bool has_report;
    size_t letters;
} options_t;

static bool count_letters(const char *item, void *field)
{
    *(size_t *)field += strlen(item);
    return *item != '\0';
}

#define FIELD(name) .offset = offsetof(options_t, name)

static const wn_option_t option_table[] = {
    {"count", "N", "how many", wn_option_number, FIELD(count), .letter = 'n', .preset = "3",
     .min = 1, .max = 9},
    {"colour", "NAME", "one line\nand another", wn_option_choice, FIELD(colour),
     .expected = "red|blue"},
    {"name", "TEXT", "a name", wn_option_text, FIELD(name), .min = 1, .expected = "a name"},
    {"quiet", NULL, "say less", wn_option_flag, FIELD(is_quiet), .letter = 'q'},
    {"report", "FILE", "report", wn_option_flag, FIELD(has_report), .is_value_optional = true},
    WN_OPTION_HELP,
    WN_OPTION_VERSION(0),
    {"list", "LIST", "words", wn_option_list, FIELD(letters), .append = count_letters,
     .expected = "some words"},
};

static options_t options;
static char **operands;
static wn_strvec_t arguments;

static bool add_argument(const char *item, void *vector)
{
    wn_strvec_add(vector, "%s", item);
    return true;
}

/* @line has the arguments between commas. */
static int parse(wn_operands_t kind, bool is_silent, const char *line)
{
    const wn_cli_t cli = {
        .program = "tool",
        .usage = "usage: tool\n",
        .epilogue = "The end.\n",
        .options = option_table,
        .option_count = WN_COUNT_OF(option_table),
        .operands = kind,
        .is_silent = is_silent,
    };

    wn_strvec_cleanup(&arguments);
    wn_strvec_add(&arguments, "tool");
    wn_option_list(&(wn_option_t){.append = add_argument}, line, &arguments);
    options = (options_t){0};
    return wn_cli_parse(&cli, (int)arguments.count, arguments.items, &options, &operands);
}

START_TEST(options_replace_defaults_in_every_spelling)
{
    ck_assert_int_eq(parse(WN_OPERANDS_NONE, false, "--colour,BLUE,--na=x,--list=abc"),
                     WN_CLI_PROCEED);
    ck_assert(options.count == 3 && options.colour == 1 && !options.is_quiet &&
              options.letters == 3);
    ck_assert_str_eq(options.name, "x");
    ck_assert_ptr_null(operands[0]);

    ck_assert_int_eq(parse(WN_OPERANDS_NONE, false, "--count=2,-qn9"), WN_CLI_PROCEED);
    ck_assert(options.count == 9 && options.is_quiet);
    ck_assert_str_eq(said(), "");
}
END_TEST

START_TEST(one_operand_may_stand_anywhere)
{
    ck_assert_int_eq(parse(WN_OPERANDS_ONE, false, "--report,file,-q"), WN_CLI_PROCEED);
    ck_assert(options.has_report && options.is_quiet);
    ck_assert_str_eq(operands[0], "file");
    ck_assert_int_eq(parse(WN_OPERANDS_ONE, false, "--,-q"), WN_CLI_PROCEED);
    ck_assert_str_eq(operands[0], "-q");
}
END_TEST

START_TEST(a_command_keeps_its_own_options)
{
    ck_assert_int_eq(parse(WN_OPERANDS_COMMAND, false, "-q,mpirun,-n,20,--help"), WN_CLI_PROCEED);
    ck_assert(options.is_quiet && options.count == 3);
    ck_assert_ptr_eq(operands, &arguments.items[2]);
}
END_TEST

static const struct {
    const char *line;
    const char *message;
} mistakes[] = {
    {"-n0", "bad --count '0': expected a whole number from 1 to 9"},
    {"--count,10", "bad --count '10'"},
    {"--colour=green", "bad --colour 'green': expected red|blue"},
    {"--name=", "bad --name '': expected a name"},
    {"--list=", "bad --list '': expected some words"},
    {"-q,--count", "--count needs a value"},
    {"-qz", "-qz is not an option: 'tool --help' lists them"},
    {"--co=1", "--co=1 is not an option"},
    {"a,b", "unexpected argument 'b'"},
    {"a,--,b", "unexpected argument 'b'"},
};

START_TEST(a_mistake_is_named_unless_the_parser_is_silent)
{
    ck_assert_int_eq(parse(WN_OPERANDS_ONE, true, mistakes[_i].line), WN_EXIT_USAGE);
    ck_assert_str_eq(said(), "");
    ck_assert_int_eq(parse(WN_OPERANDS_ONE, false, mistakes[_i].line), WN_EXIT_USAGE);
    assert_said(mistakes[_i].message);
}
END_TEST

START_TEST(help_and_version_come_from_the_table)
{
    int output = dup(STDOUT_FILENO);

    fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    ck_assert_int_eq(parse(WN_OPERANDS_NONE, true, "-h"), EXIT_SUCCESS);
    ck_assert_int_eq(parse(WN_OPERANDS_NONE, false, "--version"), EXIT_SUCCESS);
    ck_assert_int_eq(parse(WN_OPERANDS_NONE, false, "-h"), EXIT_SUCCESS);
    dup2(output, STDOUT_FILENO);
    close(output);
    ck_assert_str_eq(said(), "tool " PACKAGE_VERSION "\n"
                             "usage: tool\n\n"
                             "  -n, --count N        how many (default: 3)\n"
                             "      --colour NAME    one line\n"
                             "                       and another\n"
                             "      --name TEXT      a name\n"
                             "  -q, --quiet          say less\n"
                             "      --report[=FILE]  report\n"
                             "  -h, --help           print this help\n"
                             "      --version        print the version\n"
                             "      --list LIST      words\n\n"
                             "The end.\n");
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("command line");
    TCase *tcase = unit_case(suite, "parser");

    tcase_add_checked_fixture(tcase, capture_begin, capture_end);
    tcase_add_test(tcase, options_replace_defaults_in_every_spelling);
    tcase_add_test(tcase, one_operand_may_stand_anywhere);
    tcase_add_test(tcase, a_command_keeps_its_own_options);
    tcase_add_loop_test(tcase, a_mistake_is_named_unless_the_parser_is_silent, 0,
                        WN_COUNT_OF(mistakes));
    tcase_add_test(tcase, help_and_version_come_from_the_table);
    return suite;
}
