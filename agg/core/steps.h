/* A list of steps that can each fail on some ranks alone, as those of set-up can. The ranks vote
 * after every step, so that all go on or all stop. */
#ifndef WN_AGG_CORE_STEPS_H
#define WN_AGG_CORE_STEPS_H

#include "agg/core/exchange.h"

typedef struct {
    /* Starts an allgather or a broadcast that the step needs first. It may be NULL. */
    wn_status_t (*exchange)(wn_coll_t *coll);

    /* The local work, which is called again for as long as it returns WN_IN_PROGRESS. A failure
     * sets coll->cause. It finds the last vote in coll->votes, unless the step has an exchange, and
     * may put a value for the next vote in coll->ballot. */
    wn_status_t (*run)(wn_coll_t *coll);
} wn_voted_step_t;

/* The whole progress function of a phase that is such a list. After WN_OK, coll->votes.objector is
 * the lowest rank on which a step failed, or WN_NO_RANK if all steps went well on all ranks. */
wn_status_t wn_steps_progress(wn_coll_t *coll, const wn_voted_step_t *steps, size_t count);

#endif
