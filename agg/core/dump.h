/* Prints the state of a team, for someone who must find out why it has stalled. */
#ifndef WN_AGG_CORE_DUMP_H
#define WN_AGG_CORE_DUMP_H

#include "agg/core/team.h"

#include <stdio.h>

/* Writes indented lines: each pending coll's phase and cursors, and each peer's credits. */
void wn_team_dump(const wn_team_t *team, FILE *stream);

#endif
