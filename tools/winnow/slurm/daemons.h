/* The aggregator daemons that `winnow run` starts for one job: a Slurm step on each spare node of
 * the allocation, and a token file that lasts as long as they do. */
#ifndef WN_WINNOW_SLURM_DAEMONS_H
#define WN_WINNOW_SLURM_DAEMONS_H

#include "base/value.h"
#include "tools/winnow/slurm/allocation.h"
#include "tools/winnow/slurm/step.h"

#include <limits.h>

/* A zeroed struct has no daemons, and may be cleaned up. */
typedef struct {
    wn_allocation_t allocation;
    char token_file[PATH_MAX];
    bool has_token;
    size_t count;
    wn_slurm_step_t step[WN_ENDPOINTS_MAX];
} wn_daemons_t;

/* Chooses the nodes, and starts nothing. Call wn_daemons_cleanup() whatever the result. */
wn_status_t wn_daemons_init(wn_daemons_t *daemons, unsigned count, const char *token_directory);

/* Starts the daemons, and returns once each has accepted the token. It sets WINNOW_AGGREGATORS and
 * WINNOW_TOKEN_FILE in this process. */
wn_status_t wn_daemons_start(wn_daemons_t *daemons);

/* Prints the steps' commands instead of running them, and sets the same variables with placeholders
 * for the ports and the token. */
void wn_daemons_print_dry_run(wn_daemons_t *daemons);

/* Ends the steps and removes the token. */
void wn_daemons_cleanup(wn_daemons_t *daemons);

#endif
