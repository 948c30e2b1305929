/* What a simulation has done: its collectives by trouble and outcome, and the ways that they took.
 * Each figure has a name, so that a test can tell which never rose. */
#ifndef WN_UNIT_AGG_SIM_COVERAGE_H
#define WN_UNIT_AGG_SIM_COVERAGE_H

#include "unit_tests/agg/support/fault.h"

/* These follow the kinds of fault, in the order of testbed_dissent_t. */
enum {
    COVERAGE_OTHER_COUNT = FAULT_KIND_COUNT,
    COVERAGE_OTHER_TYPE,
    COVERAGE_OTHER_RECIPIENTS,
    COVERAGE_DECLINES,
    COVERAGE_AFTERMATH, /* of an error that a team does not recover from */
    COVERAGE_TROUBLE_COUNT
};

typedef enum {
    COVERAGE_ALL_SUCCEED,
    COVERAGE_SOME_SUCCEED,
    COVERAGE_NONE_SUCCEED,
    COVERAGE_RECOVERED, /* an aggregator was lost, and the ranks redid the sum */
    COVERAGE_OUTCOME_COUNT
} coverage_outcome_t;

typedef enum {
    /* Collectives. */
    COVERAGE_EMPTY,
    COVERAGE_MANY_CHUNKS,
    COVERAGE_BEYOND_WINDOW,
    COVERAGE_IN_PLACE,
    COVERAGE_HINTED,
    COVERAGE_COMPRESSED,
    COVERAGE_DEFERRED,
    COVERAGE_AGGREGATED,
    COVERAGE_REDUCE,
    COVERAGE_REDUCE_SCATTER,
    /* Messages among ranks. */
    COVERAGE_EXCHANGES,
    COVERAGE_CREDITS,
    COVERAGE_PINGS,
    /* Runs of calls. */
    COVERAGE_NO_CREDIT,
    COVERAGE_SLEEPS,
    COVERAGE_WAY_COUNT
} coverage_way_t;

typedef struct {
    uint64_t scenarios;
    uint64_t collectives;
    uint64_t by_trouble[COVERAGE_TROUBLE_COUNT][COVERAGE_OUTCOME_COUNT];
    uint64_t by_way[COVERAGE_WAY_COUNT];
} coverage_t;

/* The trouble that @call has of itself. */
unsigned coverage_trouble_of(const testbed_call_t *call);

const char *coverage_name(unsigned trouble);

/* Enters call @call of the testbed's latest run. */
void coverage_enter(coverage_t *coverage, const testbed_t *testbed, size_t call, unsigned trouble);

/* A sim_tamper_t that only counts. */
void coverage_see_message(void *coverage, wn_message_t *message);

void coverage_add(coverage_t *sum, const coverage_t *term);
void coverage_print(const coverage_t *coverage);

/* The name of a way that was never taken, or of a trouble that never had its usual outcome; or
 * NULL if there is none. */
const char *coverage_find_gap(const coverage_t *coverage);

#endif
