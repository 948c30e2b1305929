/* The `winnow` command. It links no MPI, so one build serves them all. */
#include "base/log.h"
#include "tools/winnow/command.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const wn_command_t *const commands[] = {
    &wn_command_run,  &wn_command_compare, &wn_command_doctor,
    &wn_command_info, &wn_command_status,  &wn_command_plan,
};

static void print_usage(FILE *stream)
{
    fprintf(stream, "usage: winnow COMMAND [ARGUMENT...]\n"
                    "       winnow --help | --version\n\n");
    for (size_t i = 0; i < WN_COUNT_OF(commands); i++) {
        fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    }
    fprintf(stream, "\n'winnow COMMAND --help' says more.\n");
}

static bool asks_for_help(const char *word)
{
    return word != NULL && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static int dispatch(int argc, char **argv)
{
    if (asks_for_help(argv[0])) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("winnow %s\n", PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < WN_COUNT_OF(commands); i++) {
        if (strcmp(argv[0], commands[i]->name) != 0) {
            continue;
        }
        if (asks_for_help(argv[1])) {
            wn_cli_print_help(commands[i]->cli);
            return EXIT_SUCCESS;
        }
        return commands[i]->main(argc, argv);
    }
    wn_error("there is no command '%s': 'winnow --help' lists them", argv[0]);
    return WN_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return WN_EXIT_USAGE;
    }

    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        wn_error("cannot write to standard output");
        return EXIT_FAILURE;
    }
    return status;
}
