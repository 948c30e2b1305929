/* Sets a team up, and ends it. */
#ifndef WN_TEAM_LIFETIME_H
#define WN_TEAM_LIFETIME_H

#include "team/state.h"

/* These are winnow_team_create() and winnow_team_destroy(), for arguments that have been checked.
 */
int wn_team_open(const winnow_team_params_t *params, winnow_team_t **team_p, wn_cause_t *cause);
void wn_team_close(winnow_team_t *team);

/* WINNOW_TIMEOUT holds instead, if it is shorter. */
void wn_team_set_timeout(winnow_team_t *team, double seconds);

#endif
