/* Chooses how a rank copies raw chunks into its rings: through the caches, or past them with
 * non-temporal stores. The first is faster between cores that share a cache. Between the dies of an
 * AMD EPYC it takes twice as long. A virtual machine hides where its cores lie, and moves them, so
 * the rank times both ways now and then. */
#ifndef WN_AGG_LOCAL_COPY_CHOICE_H
#define WN_AGG_LOCAL_COPY_CHOICE_H

#include "base/util.h"

#include <stdbool.h>

/* It is prime, so that the trials visit every place of a ring, and every reader. */
enum { WN_COPY_CHOICE_PERIOD = 61 };

typedef struct {
    unsigned copies; /* since this period began */
    double cost[2];  /* nanoseconds a byte: through the caches, and past them */
} wn_copy_choice_t;

/* The last two copies of a period are timed, one of each way. */
static inline bool wn_copy_choice_is_trial(const wn_copy_choice_t *choice)
{
    return choice->copies >= WN_COPY_CHOICE_PERIOD - 2;
}

/* Non-temporal stores must win by far, because their reader then has to go to memory. */
static inline bool wn_copy_choice_is_non_temporal(const wn_copy_choice_t *choice)
{
    return wn_copy_choice_is_trial(choice) ? choice->copies == WN_COPY_CHOICE_PERIOD - 1
                                           : choice->cost[0] > 2 * choice->cost[1];
}

/* Counts a copy. @cost matters only in a trial. Noise only adds time, so a cost rises slowly. */
static inline void wn_copy_choice_count(wn_copy_choice_t *choice, double cost)
{
    if (wn_copy_choice_is_trial(choice)) {
        double *known = &choice->cost[wn_copy_choice_is_non_temporal(choice)];

        *known = *known == 0 ? cost : WN_MIN(cost, 1.5 * *known);
    }
    choice->copies = (choice->copies + 1) % WN_COPY_CHOICE_PERIOD;
}

#endif
