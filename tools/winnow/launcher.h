/* Finds the launcher in a user's command, and makes a command whose ranks, on every host, get the
 * preload and the WINNOW_ variables of our environment. A preload that the user has is kept, ahead
 * of ours. */
#ifndef WN_CLI_LAUNCHER_H
#define WN_CLI_LAUNCHER_H

#include "base/status.h"
#include "tools/common/strvec.h"
#include "tools/winnow/allocation.h"

/* These reach the ranks too. They are the program's, not settings, and so lack our prefix. */
#define WN_TRIAL_NUMBER "TRIAL_NUMBER"
#define WN_TRIAL_SEED   "TRIAL_SEED"

typedef struct {
    wn_strvec_t argv;
    wn_strvec_t environment; /* NAME=VALUE: what the launcher itself must be started with */
    size_t name_at;          /* the launcher's place in argv */
} wn_launch_t;

/* Rewrites @command, in which a launcher may follow wrappers such as `timeout 60`. On success the
 * caller owes wn_launch_cleanup(). */
wn_status_t wn_launch_init(wn_launch_t *launch, char *const *command);
void wn_launch_cleanup(wn_launch_t *launch);

/* The same, and keeps the job off the spare nodes of @allocation, which may be zeroed. */
wn_status_t wn_launch_init_within(wn_launch_t *launch, char *const *command,
                                  const wn_allocation_t *allocation);

/* Prints a line that a shell could run. */
void wn_launch_print(const wn_launch_t *launch, FILE *stream);

/* Asks the mpirun at @path whose it is: "openmpi", "mpich" or NULL. */
const char *wn_launcher_family(char *path);

#endif
