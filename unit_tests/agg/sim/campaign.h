/* Plays scenarios from consecutive seeds in child processes, so that whatever ends one, be it a
 * crash, a sanitizer or an endless loop, its seed is printed with the command that replays it. */
#ifndef WN_UNIT_AGG_SIM_CAMPAIGN_H
#define WN_UNIT_AGG_SIM_CAMPAIGN_H

#include "unit_tests/agg/sim/coverage.h"

typedef struct {
    uint64_t first_seed;
    uint64_t collectives; /* no scenario is begun once there have been so many */
    unsigned workers;     /* with one, the seeds are the same each time */
    bool shows_progress;
} campaign_t;

/* False if a scenario fails. */
bool campaign_run(campaign_t campaign, coverage_t *coverage);

#endif
