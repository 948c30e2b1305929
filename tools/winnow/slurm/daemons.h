/* The aggregators that `winnow run` keeps for one job: a step on each spare node of the allocation,
 * and a token that lasts as long as they do. */
#ifndef WN_WINNOW_SLURM_DAEMONS_H
#define WN_WINNOW_SLURM_DAEMONS_H

#include "base/value.h"
#include "tools/winnow/slurm/allocation.h"
#include "tools/winnow/slurm/step.h"

#include <limits.h>

/* A zeroed one has no aggregators, and may be cleaned up. */
typedef struct {
    wn_allocation_t allocation;
    char token_file[PATH_MAX];
    bool has_token;
    size_t count;
    wn_step_t step[WN_ENDPOINTS_MAX];
} wn_daemons_t;

/* Chooses the nodes, and starts nothing. The caller owes wn_daemons_cleanup() in any case. */
wn_status_t wn_daemons_init(wn_daemons_t *daemons, unsigned count, const char *token_directory);

/* Returns once each daemon has answered to the token. Our environment then names them. */
wn_status_t wn_daemons_start(wn_daemons_t *daemons);

/* Prints the steps instead, and sets the environment with stand-ins for what is not yet known. */
void wn_daemons_print_dry_run(wn_daemons_t *daemons);

/* Ends the steps and removes the token. */
void wn_daemons_cleanup(wn_daemons_t *daemons);

#endif
