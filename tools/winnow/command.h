/* The subcommands of `winnow`. Each has a file or a folder of its own, and a row in main.c. */
#ifndef WN_WINNOW_COMMAND_H
#define WN_WINNOW_COMMAND_H

#include "tools/common/cli.h"

typedef struct {
    const char *name;
    const char *summary;
    const wn_cli_t *cli;
    int (*main)(int argc, char **argv); /* argv[0] is the name; gives the exit status */
} wn_command_t;

extern const wn_command_t wn_command_compare;
extern const wn_command_t wn_command_doctor;
extern const wn_command_t wn_command_info;
extern const wn_command_t wn_command_plan;
extern const wn_command_t wn_command_run;
extern const wn_command_t wn_command_status;

#endif
