/* The aggregators that `winnow run` keeps for one job: a step on each spare node of the allocation,
 * and a token that lasts as long as they do. */
#ifndef WN_CLI_FLEET_H
#define WN_CLI_FLEET_H

#include "base/value.h"
#include "tools/winnow/allocation.h"
#include "tools/winnow/step.h"

#include <limits.h>

/* A zeroed one has no aggregators, and may be cleaned up. */
typedef struct {
    wn_allocation_t allocation;
    char token_file[PATH_MAX];
    bool has_token;
    size_t count;
    wn_step_t step[WN_ENDPOINTS_MAX];
} wn_fleet_t;

/* Chooses the nodes, and starts nothing. The caller owes wn_fleet_cleanup() in any case. */
wn_status_t wn_fleet_init(wn_fleet_t *fleet, unsigned count, const char *token_directory);

/* Returns once each daemon has answered to the token. Our environment then names them. */
wn_status_t wn_fleet_start(wn_fleet_t *fleet);

/* Prints the steps instead, and sets the environment with stand-ins for what is not yet known. */
void wn_fleet_rehearse(wn_fleet_t *fleet);

/* Ends the steps and removes the token. */
void wn_fleet_cleanup(wn_fleet_t *fleet);

#endif
