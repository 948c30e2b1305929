/* The first exchange of a new team. Ranks with different settings would take different paths, and
 * hang, so they compare those. */
#ifndef WN_TEAM_CHECK_H
#define WN_TEAM_CHECK_H

#include "base/log.h"
#include "include/winnow_team.h"

/* Returns WINNOW_OK if set-up may go on. Unless the allgather fails, all ranks get the same. */
int wn_team_check(const winnow_team_params_t *params, wn_cause_t *cause);

#endif
