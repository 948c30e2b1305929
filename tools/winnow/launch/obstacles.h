/* Finds what would take the preload from the ranks, in places where we cannot add ours. */
#ifndef WN_WINNOW_LAUNCH_OBSTACLES_H
#define WN_WINNOW_LAUNCH_OBSTACLES_H

#include "base/status.h"

/* Looks at the words that follow the @launcher, and at the files of applications that
 * they name. It is an error if the preload would certainly be lost, and a warning if it may be. */
wn_status_t wn_obstacles_check(char *const *launcher);

#endif
