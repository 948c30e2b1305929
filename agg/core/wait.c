#include "agg/core/wait.h"

#include <sched.h>

/* We never sleep: other ranks' one-sided calls move only as often as the owner is served. */
#define YIELD_AFTER (50 * WN_MICROSECOND)
#define SERVE_EVERY (200 * WN_MICROSECOND)

wn_status_t wn_wait(wn_waiter_t *waiter)
{
    uint64_t idle_since = 0;
    uint64_t served_at = 0;
    unsigned idle_tests = 0;
    wn_activity_t activity;
    wn_status_t status;

    while ((status = waiter->test(waiter, &activity)) == WN_IN_PROGRESS) {
        uint64_t now = wn_now();

        served_at = served_at != 0 ? served_at : now;
        if (now - served_at >= SERVE_EVERY) {
            served_at = now;
            waiter->serve(waiter);
        }
        if (activity == WN_ACTIVITY_NONE) {
            idle_since = idle_since != 0 ? idle_since : now;

            /* The owner may yield too, and yielding twice without a test would miss a turn. */
            if (idle_tests++ % 2 != 0) {
                if (now - idle_since >= waiter->serve_after) {
                    waiter->serve(waiter);
                }
                waiter->on_idle(waiter, now - idle_since);
            } else if (now - idle_since >= YIELD_AFTER || waiter->is_crowded) {
                sched_yield();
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
