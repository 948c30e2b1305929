/* What must hold once call @call of a trial's latest run, made from @spec, has ended on all ranks.
 * Each judgement requires that no rank's source or fences were written. A breach ends the process.
 */
#ifndef WN_UNIT_AGG_JUDGE_H
#define WN_UNIT_AGG_JUDGE_H

#include "unit_tests/agg/trial.h"

/* The status of @rank, if nothing goes wrong but what @spec asks for. */
wn_status_t trial_expected_status(const trial_call_t *spec, int rank);

/* Nothing else went wrong. All have the oracle's sum; or all have deferred, or know who dissented,
 * and their targets are untouched. */
void trial_judge_sound(const trial_t *trial, size_t call, const trial_call_t *spec);

/* Whatever went wrong, a rank that succeeded has the sum, and none does if one dissented. */
void trial_judge_safe(const trial_t *trial, size_t call, const trial_call_t *spec);

/* An aggregator was lost. The vote tells all ranks so, and each target is as pmpi/aid/recover.c
 * expects to find it. Gives the number of spans that the ranks have finished. */
size_t trial_judge_lost(const trial_t *trial, size_t call, const trial_call_t *spec);

#endif
