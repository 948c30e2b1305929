/* What the teams of a process share. The first winnow_team_create() starts it, and gives the
 * process its rank in messages and outputs. It lasts until the process ends. */
#ifndef WN_TEAM_RUNTIME_H
#define WN_TEAM_RUNTIME_H

#include "agg/core/context.h"

typedef struct {
    wn_settings_t settings;
    bool is_valid; /* no setting was refused */
    wn_context_t context;
} wn_team_runtime_t;

extern wn_team_runtime_t wn_team_runtime;

/* Any thread may call it. Only the first call does anything. */
void wn_team_runtime_start(int rank, int ranks);

#endif
