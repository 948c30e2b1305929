/* What each launcher must be told for the ranks, on every host, to get the preload and the
 * WINNOW_ variables of our environment. A preload that the user has is kept, ahead of ours. */
#ifndef WN_CLI_LAUNCHER_H
#define WN_CLI_LAUNCHER_H

#include "base/status.h"
#include "tools/winnow/words.h"

typedef struct {
    wn_words_t argv;
    wn_words_t environment; /* NAME=VALUE: what the launcher itself must be started with */
} wn_launch_t;

/* Rewrites @command, in which a launcher may follow wrappers such as `timeout 60`. On success the
 * caller owes wn_launch_cleanup(). */
wn_status_t wn_launch_init(wn_launch_t *launch, char *const *command);
void wn_launch_cleanup(wn_launch_t *launch);

/* Asks the mpirun at @path whose it is: "openmpi", "mpich" or NULL. */
const char *wn_launcher_family(char *path);

#endif
