/* Runs a coll to its end on the progress thread, and watches for a stall. */
#ifndef WN_TEAM_PROGRESS_H
#define WN_TEAM_PROGRESS_H

#include "team/state.h"

/* @coll has been initialised on the core's team of @team. It is finalized on return. */
wn_status_t wn_team_run_coll(winnow_team_t *team, wn_coll_t *coll);

#endif
