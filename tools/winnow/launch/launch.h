/* A command that starts a job under Winnow, with the environment that it needs. */
#ifndef WN_WINNOW_LAUNCH_LAUNCH_H
#define WN_WINNOW_LAUNCH_LAUNCH_H

#include "tools/common/strvec.h"

/* These variables are exported to the ranks too. They are meant for the program and are not
 * settings, so they have no WINNOW_ prefix. */
#define WN_TRIAL_NUMBER "TRIAL_NUMBER"
#define WN_TRIAL_SEED   "TRIAL_SEED"

typedef struct {
    wn_strvec_t argv;
    wn_strvec_t environment; /* NAME=VALUE: what the launcher itself must be started with */
    size_t name_at;          /* the launcher's place in argv */
    bool has_launcher;       /* one that we know; otherwise that place is the command's own */
} wn_launch_t;

/* Prints a line that a shell could run. */
void wn_launch_print(const wn_launch_t *launch, FILE *stream);

void wn_launch_cleanup(wn_launch_t *launch);

#endif
