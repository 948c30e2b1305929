/* What a simulation has done: its collectives by trouble and outcome, and the ways that they took.
 * Each figure has a name, so that a test can tell which never rose. */
#ifndef WN_UNIT_AGG_SIM_LEDGER_H
#define WN_UNIT_AGG_SIM_LEDGER_H

#include "unit_tests/agg/mishap.h"

/* These follow the kinds of mishap, in the order of trial_dissent_t. */
enum {
    LEDGER_OTHER_COUNT = MISHAP_KIND_COUNT,
    LEDGER_OTHER_TYPE,
    LEDGER_DECLINES,
    LEDGER_AFTERMATH, /* of an error that an engine does not recover from */
    LEDGER_TROUBLE_COUNT
};

typedef enum {
    LEDGER_ALL_SUCCEED,
    LEDGER_SOME_SUCCEED,
    LEDGER_NONE_SUCCEED,
    LEDGER_RECOVERABLE, /* all know that an aggregator was lost, and which spans are summed */
    LEDGER_OUTCOME_COUNT
} ledger_outcome_t;

typedef enum {
    /* Collectives. */
    LEDGER_EMPTY,
    LEDGER_MANY_SPANS,
    LEDGER_BEYOND_WINDOW,
    LEDGER_IN_PLACE,
    LEDGER_HINTED,
    LEDGER_SQUEEZED,
    LEDGER_DEFERRED,
    LEDGER_AIDED,
    /* Messages among ranks. */
    LEDGER_EXCHANGES,
    LEDGER_CREDITS,
    LEDGER_PINGS,
    /* Runs of calls. */
    LEDGER_NO_CREDIT,
    LEDGER_SLEEPS,
    LEDGER_WAY_COUNT
} ledger_way_t;

typedef struct {
    uint64_t scenarios;
    uint64_t collectives;
    uint64_t by_trouble[LEDGER_TROUBLE_COUNT][LEDGER_OUTCOME_COUNT];
    uint64_t by_way[LEDGER_WAY_COUNT];
} ledger_t;

/* The trouble that @call has of itself. */
unsigned ledger_trouble_of(const trial_call_t *call);

const char *ledger_name(unsigned trouble);

/* Enters call @call of the trial's latest run. */
void ledger_enter(ledger_t *ledger, const trial_t *trial, size_t call, unsigned trouble);

/* A sim_tamper_t that only counts. */
void ledger_see_message(void *ledger, wn_message_t *message);

void ledger_add(ledger_t *sum, const ledger_t *term);
void ledger_print(const ledger_t *ledger);

/* The name of a way that was never taken, or of a trouble that never had its usual outcome; or
 * NULL if there is none. */
const char *ledger_find_gap(const ledger_t *ledger);

#endif
