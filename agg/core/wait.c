#include "agg/core/wait.h"

#include "base/executor.h"

#include <sched.h>

/* The program's own threads never sleep: other ranks' one-sided calls move only as often as the
 * owner is served. */
#define YIELD_AFTER (50 * WN_MICROSECOND)
#define SERVE_EVERY (200 * WN_MICROSECOND)
#define NAP_AFTER   (200 * WN_MICROSECOND)
#define NAP_MAX     WN_MILLISECOND

/* A nap takes about this long however short it is meant to be. */
#define NAP_MIN (50 * WN_MICROSECOND)

/* Where packets come seldom, spinning between them would take half of a core from the program. A
 * wait still spins at first, since a small sum is over by then. */
static void idle_in_background(wn_waiter_t *waiter, uint64_t idle_time, uint64_t age)
{
    if (idle_time >= NAP_AFTER || (age >= NAP_AFTER && waiter->packet_time >= 2 * NAP_MIN)) {
        uint64_t nap = WN_MIN(WN_MAX(idle_time / 4, WN_MIN(waiter->packet_time, age / 4)), NAP_MAX);

        nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    } else if (idle_time >= YIELD_AFTER || waiter->is_crowded) {
        sched_yield();
    }
    waiter->on_idle(waiter, idle_time);
}

/* The owner may yield too, and yielding twice without a test would miss a turn. */
static void idle_in_foreground(wn_waiter_t *waiter, uint64_t idle_time, bool is_owners_turn)
{
    if (is_owners_turn) {
        if (idle_time >= waiter->serve_after && waiter->serve != NULL) {
            waiter->serve(waiter);
        }
        waiter->on_idle(waiter, idle_time);
    } else if (idle_time >= YIELD_AFTER || waiter->is_crowded) {
        sched_yield();
    }
}

wn_status_t wn_wait_test_coll(wn_waiter_t *waiter, wn_coll_t *coll, wn_activity_t *activity)
{
    const wn_team_t *team = coll->team;

    waiter->is_crowded = team->is_crowded;
    waiter->packet_time = team->is_ready && team->hosts > 1
                              ? (uint64_t)team->link.picoseconds_per_byte * WN_PACKET_MAX / 1000
                              : 0;
    return wn_coll_test(coll, activity);
}

wn_status_t wn_wait(wn_waiter_t *waiter)
{
    bool is_in_background = wn_executor_is_current();
    uint64_t idle_since = 0;
    uint64_t served_at = 0; /* in the background, when the wait began */
    unsigned idle_tests = 0;
    wn_activity_t activity;
    wn_status_t status;

    while ((status = waiter->test(waiter, &activity)) == WN_IN_PROGRESS) {
        uint64_t now = wn_now();

        served_at = served_at != 0 ? served_at : now;
        if (now - served_at >= SERVE_EVERY && !is_in_background && waiter->serve != NULL) {
            served_at = now;
            waiter->serve(waiter);
        }
        if (activity == WN_ACTIVITY_NONE) {
            idle_since = idle_since != 0 ? idle_since : now;
            if (is_in_background) {
                idle_in_background(waiter, now - idle_since, now - served_at);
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
