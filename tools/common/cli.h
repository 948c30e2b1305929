/* The command-line parser of all tools, on top of getopt_long(). A tool describes its options in
 * one table, which drives the parsing, the defaults, the error messages and the help. */
#ifndef WN_COMMON_CLI_H
#define WN_COMMON_CLI_H

#include "base/util.h"
#include "tools/common/exit_status.h"

#include <stdbool.h>

typedef struct wn_option wn_option_t;

/* Stores the value that @text spells in @field, or returns false if @text is not valid. @text is
 * NULL if the option was given without a value. */
typedef bool wn_option_parser_t(const wn_option_t *option, const char *text, void *field);

struct wn_option {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls the value; NULL if the option takes none */
    const char *help;  /* may have several lines */
    wn_option_parser_t *parse;
    size_t offset;        /* of the field, in the tool's struct of options */
    const char *preset;   /* the default, spelled as a user would; or NULL */
    const char *expected; /* completes "expected ..."; if NULL, the message gives min and max */
    bool (*append)(const char *item, void *field); /* for a list: parses and adds one item */
    unsigned min, max;
    char letter; /* of the short form, or 0 */
    bool is_value_optional;
};

wn_option_parser_t wn_option_flag;   /* sets a bool */
wn_option_parser_t wn_option_text;   /* a const char *, of at least min characters */
wn_option_parser_t wn_option_number; /* an unsigned, from min to max */
wn_option_parser_t wn_option_choice; /* an enum: the position in expected, which is "a|b|c" */

wn_option_parser_t wn_option_list; /* calls append for each item between commas */

/* These two options have no parser, since wn_cli_parse() answers them itself. */
#define WN_OPTION_HELP                                           \
    {                                                            \
        .name = "help", .letter = 'h', .help = "print this help" \
    }
#define WN_OPTION_VERSION(short_form)                                          \
    {                                                                          \
        .name = "version", .letter = (short_form), .help = "print the version" \
    }

typedef enum {
    WN_OPERANDS_NONE,
    WN_OPERANDS_ONE,    /* at most one, anywhere among the options */
    WN_OPERANDS_COMMAND /* another program's command line, whose first word ends our options */
} wn_operands_t;

typedef struct {
    const char *program;  /* as the user types it, such as "winnow plan" */
    const char *usage;    /* the help above the options */
    const char *epilogue; /* the help below them, or NULL */
    const wn_option_t *options;
    size_t option_count;
    wn_operands_t operands;
    bool is_silent; /* print nothing, because another rank of the job prints the same */
} wn_cli_t;

enum { WN_CLI_PROCEED = -1 };

/* Stores the defaults and then the given options in @target. Returns WN_CLI_PROCEED if the tool
 * should do its work. Otherwise it has printed the help, the version or an error, and returns the
 * exit status. Unless @operands is NULL, it gets the address of the first operand in @argv, or that
 * of argv's final NULL if there is none. */
int wn_cli_parse(const wn_cli_t *cli, int argc, char **argv, void *target, char ***operands);

void wn_cli_print_help(const wn_cli_t *cli);

/* Whether a tool that is an MPI program was started outside a job, only for --help or --version. It
 * should then skip MPI_Init, which can fail or hang on a login node or during the build. */
bool wn_cli_needs_no_mpi(int argc, char **argv);

#endif
