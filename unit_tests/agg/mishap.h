/* A mishap is one failure that is set to strike somewhere in a run, and perhaps a rank that sleeps
 * until all the others wait for it. It also plays the owners of stalled engines, who ping and, once
 * a rank has timed out or been cut off, time out in their turn. Link heap.c with it. */
#ifndef WN_UNIT_AGG_MISHAP_H
#define WN_UNIT_AGG_MISHAP_H

#include "unit_tests/agg/trial.h"

typedef enum {
    MISHAP_NONE,
    MISHAP_PACKET,  /* the victim is refused one */
    MISHAP_PACKETS, /* or all from then on */
    MISHAP_MALLOC,  /* one fails, whoever asks */
    MISHAP_SEND,    /* one of the victim's fails */
    MISHAP_CUT,     /* its whole channel does, for good */
    MISHAP_TIMEOUT,

    /* These need aggregators. */
    MISHAP_AID_DIES,
    MISHAP_AID_FALLS_SILENT,
    MISHAP_AID_PACKET, /* an aggregator is refused one */
    MISHAP_AID_SEND,   /* one to or from an aggregator fails */
    MISHAP_KIND_COUNT
} mishap_kind_t;

typedef struct {
    sim_meddler_t meddler; /* first, so that a meddler is its mishap */

    /* For the test to set. The rest starts as zeros. */
    mishap_kind_t kind;
    unsigned victim; /* modulo the number that it could be */
    uint64_t delay;  /* chances to strike that it lets by */
    int sleeper;
    uint64_t sleeps_in;  /* turns of its own, from 1; 0 for never */
    unsigned nap_rounds; /* in each of which the clock moves on */
    unsigned ping_odds;  /* a rank pings after one turn in so many; 0 for never */

    bool has_struck;
    size_t call; /* then the first that it can have harmed */
    bool has_slept;

    trial_t *trial;
    uint64_t failures_before;
    bool has_asked; /* the ranks have pinged since the sleeper fell asleep */
} mishap_t;

/* As trial_attempt(). Afterwards the mishap can no longer strike. */
sim_verdict_t mishap_attempt(mishap_t *mishap, trial_t *trial, const trial_call_t *calls,
                             size_t count);

#endif
