/* A fault is one failure that is injected somewhere in a run, and perhaps a rank that sleeps
 * until all the others wait for it. It also plays the owners of stalled teams, who ping and, once
 * a rank has timed out or been cut off, time out in their turn. Link heap.c with it. */
#ifndef WN_UNIT_AGG_SUPPORT_FAULT_H
#define WN_UNIT_AGG_SUPPORT_FAULT_H

#include "unit_tests/agg/support/testbed.h"

typedef enum {
    FAULT_NONE,
    FAULT_PACKET,  /* the victim is refused one */
    FAULT_PACKETS, /* or all from then on */
    FAULT_MALLOC,  /* one fails, whoever asks */
    FAULT_SEND,    /* one of the victim's fails */
    FAULT_CUT,     /* its whole channel does, for good */
    FAULT_TIMEOUT,
    FAULT_DEVICE, /* the victim's memory operations fail once, as those of a GPU can */

    /* These need aggregators. */
    FAULT_AGG_DIES,
    FAULT_AGG_FALLS_SILENT,
    FAULT_AGG_PACKET, /* an aggregator is refused one */
    FAULT_AGG_SEND,   /* one to or from an aggregator fails */
    FAULT_KIND_COUNT
} fault_kind_t;

typedef struct {
    sim_hook_t hook; /* first, so that a hook is its fault */

    /* For the test to set. The rest starts as zeros. */
    fault_kind_t kind;
    unsigned victim; /* modulo the number that it could be */
    uint64_t delay;  /* chances to inject it that are skipped */
    int sleeper;
    uint64_t sleeps_in;  /* turns of its own, from 1; 0 for never */
    unsigned nap_rounds; /* in each of which the clock moves on */
    unsigned ping_odds;  /* a rank pings after one turn in so many; 0 for never */

    bool was_injected;
    size_t call; /* then the first that it can have harmed */
    bool has_slept;

    testbed_t *testbed;
    uint64_t failures_before;
    unsigned pings; /* at random, so far */
    bool has_asked; /* the ranks have pinged since the sleeper fell asleep */
} fault_t;

/* As testbed_attempt(). Afterwards the fault can no longer be injected. */
sim_verdict_t fault_attempt(fault_t *fault, testbed_t *testbed, const testbed_call_t *calls,
                            size_t count);

#endif
