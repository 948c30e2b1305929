#include "agg/core/wait.h"

#include "base/executor.h"

#include <sched.h>

/* The program's own threads never sleep: other ranks' one-sided calls move only as often as the
 * owner is served. */
#define YIELD_AFTER (50 * WN_MICROSECOND)
#define SERVE_EVERY (200 * WN_MICROSECOND)
#define NAP_AFTER   (200 * WN_MICROSECOND)
#define NAP_MAX     WN_MILLISECOND

static void idle_in_background(wn_waiter_t *waiter, uint64_t idle_time)
{
    if (idle_time >= NAP_AFTER) {
        nanosleep(&(struct timespec){.tv_nsec = (long)WN_MIN(idle_time / 4, NAP_MAX)}, NULL);
    } else if (idle_time >= YIELD_AFTER || waiter->is_crowded) {
        sched_yield();
    }
    waiter->on_idle(waiter, idle_time);
}

/* The owner may yield too, and yielding twice without a test would miss a turn. */
static void idle_in_foreground(wn_waiter_t *waiter, uint64_t idle_time, bool is_owners_turn)
{
    if (is_owners_turn) {
        if (idle_time >= waiter->serve_after) {
            waiter->serve(waiter);
        }
        waiter->on_idle(waiter, idle_time);
    } else if (idle_time >= YIELD_AFTER || waiter->is_crowded) {
        sched_yield();
    }
}

wn_status_t wn_wait(wn_waiter_t *waiter)
{
    bool is_in_background = wn_executor_is_current();
    uint64_t idle_since = 0;
    uint64_t served_at = 0;
    unsigned idle_tests = 0;
    wn_activity_t activity;
    wn_status_t status;

    while ((status = waiter->test(waiter, &activity)) == WN_IN_PROGRESS) {
        uint64_t now = wn_now();

        served_at = served_at != 0 ? served_at : now;
        if (now - served_at >= SERVE_EVERY && !is_in_background) {
            served_at = now;
            waiter->serve(waiter);
        }
        if (activity == WN_ACTIVITY_NONE) {
            idle_since = idle_since != 0 ? idle_since : now;
            if (is_in_background) {
                idle_in_background(waiter, now - idle_since);
            } else {
                idle_in_foreground(waiter, now - idle_since, idle_tests++ % 2 != 0);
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
