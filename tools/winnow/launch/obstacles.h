/* Finds what would take the preload from the ranks, in places where we cannot add ours. */
#ifndef WN_WINNOW_LAUNCH_OBSTACLES_H
#define WN_WINNOW_LAUNCH_OBSTACLES_H

#include "base/status.h"
#include "tools/winnow/launch/syntax.h"

/* Refuses what is sure to, and warns of what may. The launcher's name comes before @arguments, and
 * @syntax is NULL if we do not know it. */
wn_status_t wn_obstacles_check(const wn_syntax_t *syntax, char *const *arguments);

#endif
