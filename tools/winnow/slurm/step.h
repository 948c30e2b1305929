/* One winnow-aggd, run as a Slurm job step on a port of its own choice. */
#ifndef WN_WINNOW_SLURM_STEP_H
#define WN_WINNOW_SLURM_STEP_H

#include "base/status.h"
#include "tools/common/strvec.h"

#include <sys/types.h>

typedef struct {
    const char *node;
    wn_strvec_t argv;
    pid_t srun;  /* 0 until it is started */
    int output;  /* a pipe from srun's standard output */
    char id[48]; /* JOB.STEP, once it runs */
    unsigned port;
} wn_slurm_step_t;

/* Builds the command, and starts nothing. @address is the node's. The caller must call
 * wn_step_cleanup(). */
void wn_step_init(wn_slurm_step_t *step, const char *node, const char *address, const char *daemon,
                  const char *token_file);

wn_status_t wn_step_start(wn_slurm_step_t *step);

/* Waits until the daemon listens, and so has a port. A signal to stop cuts this short. */
wn_status_t wn_step_await(wn_slurm_step_t *step);

/* Ends the step, if it was started, and waits until it has gone. */
void wn_step_cleanup(wn_slurm_step_t *step);

#endif
