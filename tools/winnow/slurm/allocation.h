/* The current Slurm allocation, split into the job's nodes and the last few, which are set aside
 * for aggregators. */
#ifndef WN_WINNOW_SLURM_ALLOCATION_H
#define WN_WINNOW_SLURM_ALLOCATION_H

#include "base/status.h"
#include "tools/common/strvec.h"

typedef struct {
    const char *job_id;
    wn_strvec_t spare;     /* the names of the nodes that are set aside */
    wn_strvec_t addresses; /* where each of those is reached */
    wn_strvec_t narrowed;  /* NAME=VALUE: Slurm's variables, without the spare nodes */
} wn_allocation_t;

/* On success, the caller must call wn_allocation_cleanup(). */
wn_status_t wn_allocation_init(wn_allocation_t *allocation, unsigned spare_count);
void wn_allocation_cleanup(wn_allocation_t *allocation);

#endif
