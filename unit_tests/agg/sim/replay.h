/* Tells what a scenario does, on standard error, when it is replayed. Otherwise these do nothing.
 */
#ifndef WN_UNIT_AGG_SIM_REPLAY_H
#define WN_UNIT_AGG_SIM_REPLAY_H

#include "unit_tests/agg/support/fault.h"

void replay_print_plan(const wn_plan_t *plan);

/* Before a run, and after it. */
void replay_print_run(const testbed_t *testbed, const testbed_call_t *calls, size_t count,
                      const fault_t *fault);
void replay_print_results(const testbed_t *testbed, const fault_t *fault);

#endif
