/* One seed makes one scenario: a plan, and on it some runs of a few calls each, with a fault in
 * some of them. It ends early at an error that the teams do not recover from. */
#ifndef WN_UNIT_AGG_SIM_SCENARIO_H
#define WN_UNIT_AGG_SIM_SCENARIO_H

#include "unit_tests/agg/sim/coverage.h"

/* A broken invariant ends the process. If @is_told, each step goes to standard error, along with
 * what the ranks log. */
void scenario_play(uint64_t seed, coverage_t *coverage, bool is_told);

#endif
