/* --help and --version for the tools that are MPI programs. Asked outside a job, as on a login node
 * or by the build, they answer without MPI_Init, which may fail or hang there. */
#ifndef WN_TOOLS_QUESTION_H
#define WN_TOOLS_QUESTION_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* True if that was all that the command line asked for, and it has been answered. */
static inline bool wn_question_answer(int argc, char **argv, const char *tool,
                                      void (*print_help)(void))
{
    bool is_in_job = getenv("PMIX_RANK") != NULL || getenv("PMI_RANK") != NULL;

    if (argc != 2 || is_in_job) {
        return false;
    }
    if (strcmp(argv[1], "--help") == 0) {
        print_help();
        return true;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("%s %s\n", tool, PACKAGE_VERSION);
        return true;
    }
    return false;
}

#endif
