/* What must hold once call @call of a testbed's latest run, made from @spec, has ended on all
 * ranks. Each judgement requires that no rank's source or fences were written. A breach ends the
 * process.
 */
#ifndef WN_UNIT_AGG_SUPPORT_VERIFY_H
#define WN_UNIT_AGG_SUPPORT_VERIFY_H

#include "unit_tests/agg/support/testbed.h"

/* The status of @rank, if nothing goes wrong but what @spec asks for. */
wn_status_t testbed_expected_status(const testbed_call_t *spec, int rank);

/* Nothing else went wrong. All have the oracle's sum; or all have deferred, or know who dissented,
 * and their targets are untouched. */
void testbed_verify_sound(const testbed_t *testbed, size_t call, const testbed_call_t *spec);

/* Whatever went wrong, a rank that succeeded has the sum, and none does if one dissented. */
void testbed_verify_safe(const testbed_t *testbed, size_t call, const testbed_call_t *spec);

/* An aggregator was lost. The vote told all ranks so, each target was then as the redo phase
 * expects to find it, and all have the sum now. Gives the number of chunks that the ranks had
 * finished at the loss. */
size_t testbed_verify_lost(const testbed_t *testbed, size_t call, const testbed_call_t *spec);

#endif
