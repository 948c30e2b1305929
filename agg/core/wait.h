/* The one wait loop, for owners that block. It spins at first, and then yields the core. All the
 * while it lets the owner keep its own traffic going, because a send that the program has left
 * pending could hold up the very rank that we wait for.
 *
 * An executor's thread serves nobody, and sleeps when it is idle, to leave the core to the program.
 */
#ifndef WN_AGG_CORE_WAIT_H
#define WN_AGG_CORE_WAIT_H

#include "agg/core/coll.h"

typedef struct wn_waiter {
    /* Does some of what is waited for, and returns WN_IN_PROGRESS until that is done. */
    wn_status_t (*test)(struct wn_waiter *waiter, wn_activity_t *activity);

    /* Keeps the owner's own traffic going. It is called all the time once we have been idle for
     * @serve_after, and now and then while we are busy. It may be NULL. */
    void (*serve)(struct wn_waiter *waiter);
    uint64_t serve_after;

    /* Watches for a stall. It is given the time since a test last found something to do. */
    void (*on_idle)(struct wn_waiter *waiter, uint64_t idle_time);

    bool is_crowded;      /* there are more ranks than cores; test() may change this */
    uint64_t packet_time; /* on the link, or 0; test() may change this too */
} wn_waiter_t;

/* A test() for a waiter that waits for @coll. */
wn_status_t wn_wait_test_coll(wn_waiter_t *waiter, wn_coll_t *coll, wn_activity_t *activity);

/* Returns the first result of test() that is not WN_IN_PROGRESS. */
wn_status_t wn_wait(wn_waiter_t *waiter);

#endif
