#include "agg/core/steps.h"

/* coll->step counts three stages for each of the list's steps. */
enum { STAGE_EXCHANGE, STAGE_RUN, STAGE_COUNT_VOTES, STAGES };

wn_status_t wn_steps_progress(wn_coll_t *coll, const wn_voted_step_t *steps, size_t count)
{
    if (coll->step % STAGES == STAGE_COUNT_VOTES) {
        if (coll->votes.objector != WN_NO_RANK || coll->step / STAGES == count - 1) {
            return WN_OK;
        }
        coll->step++;
    }

    const wn_voted_step_t *step = &steps[coll->step / STAGES];
    if (coll->step % STAGES == STAGE_EXCHANGE) {
        coll->step++;
        if (step->exchange != NULL) {
            return step->exchange(coll);
        }
    }
    coll->ballot = wn_ballot(0);

    wn_status_t status = step->run(coll);
    if (status == WN_IN_PROGRESS) {
        return status;
    }
    if (status != WN_OK) {
        wn_debug("%s, step %u: %s", (*coll->phase)->name, coll->step / STAGES, coll->cause.text);
        coll->ballot.objector = coll->team->params.rank;
    }
    coll->step++;
    return wn_exchange_vote(coll, coll->ballot);
}
