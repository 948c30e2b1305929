#include "agg/core/wait.h"

#include <sched.h>

/* The idle times after which we go on to the next way of waiting. */
#define YIELD_AFTER (50 * WN_MICROSECOND)
#define SLEEP_AFTER (100 * WN_MILLISECOND)

/* A nap is this share of the time waited so far, so that it adds little to the wait. */
#define NAP_DIVISOR 1000
#define NAP_MAX     WN_MILLISECOND

static void wait_pause(const wn_waiter_t *waiter, uint64_t idle_time)
{
    if (idle_time >= SLEEP_AFTER) {
        nanosleep(&(struct timespec){.tv_nsec = (long)WN_MIN(idle_time / NAP_DIVISOR, NAP_MAX)},
                  NULL);
    } else if (idle_time >= YIELD_AFTER || waiter->is_crowded) {
        sched_yield();
    }
}

wn_status_t wn_wait(wn_waiter_t *waiter)
{
    uint64_t idle_since = 0;
    unsigned idle_tests = 0;
    wn_activity_t activity;
    wn_status_t status;

    while ((status = waiter->test(waiter, &activity)) == WN_IN_PROGRESS) {
        if (activity == WN_ACTIVITY_NONE) {
            uint64_t now = wn_now();

            idle_since = idle_since != 0 ? idle_since : now;

            /* The owner may yield too, and yielding twice without a test would miss a turn. */
            if (idle_tests++ % 2 == 0) {
                wait_pause(waiter, now - idle_since);
            } else {
                waiter->on_idle(waiter, now - idle_since);
            }
            continue;
        }
        idle_since = 0;

        /* Ranks that share a core must advance in step. If one read its whole input in a time
         * slice, the network would stand idle until the other had caught up. */
        if (activity == WN_ACTIVITY_SENT && waiter->is_crowded) {
            sched_yield();
        }
    }
    return status;
}
