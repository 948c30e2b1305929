/* Tells what a scenario does, on standard error, when it is replayed. Otherwise these do nothing.
 */
#ifndef WN_UNIT_AGG_SIM_STORY_H
#define WN_UNIT_AGG_SIM_STORY_H

#include "unit_tests/agg/mishap.h"

void story_tell_plan(const wn_plan_t *plan);

/* Before a run, and after it. */
void story_tell_run(const trial_t *trial, const trial_call_t *calls, size_t count,
                    const mishap_t *mishap);
void story_tell_results(const trial_t *trial, const mishap_t *mishap);

#endif
