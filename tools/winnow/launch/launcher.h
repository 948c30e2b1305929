/* Finds the launcher in a user's command, and makes a command whose ranks, on every host, get the
 * preload and the WINNOW_ variables of our environment. A preload that the user has is kept, ahead
 * of ours. */
#ifndef WN_WINNOW_LAUNCH_LAUNCHER_H
#define WN_WINNOW_LAUNCH_LAUNCHER_H

#include "base/status.h"
#include "tools/winnow/launch/launch.h"
#include "tools/winnow/slurm/allocation.h"

/* Rewrites @command, in which the launcher may follow wrappers such as `timeout 60`. On success,
 * the caller must call wn_launch_cleanup(). */
wn_status_t wn_launch_init(wn_launch_t *launch, char *const *command);

/* The same, and keeps the job off the spare nodes of @allocation, which may be zeroed. */
wn_status_t wn_launch_init_within(wn_launch_t *launch, char *const *command,
                                  const wn_allocation_t *allocation);

/* Runs the mpirun at @path to learn its MPI: "openmpi", "mpich" or NULL. */
const char *wn_launcher_family(char *path);

#endif
