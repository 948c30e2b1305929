/* Bells, by which one thread wakes another from a poll. A bell is a descriptor, and is readable
 * from when it is rung until it is cleared. */
#ifndef WN_DAEMON_BELL_H
#define WN_DAEMON_BELL_H

#include "agg/daemon/policy.h"

#include <poll.h>
#include <sys/eventfd.h>

static inline int wn_bell_open(void)
{
    return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

/* Safe in a signal handler. */
static inline void wn_bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

/* Polls until @deadline, which may be past or WN_NEVER. The first of @polled is a bell, which is
 * cleared. */
static inline void wn_bell_wait(struct pollfd *polled, size_t count, uint64_t deadline)
{
    uint64_t now = wn_now();
    uint64_t left = deadline > now ? deadline - now : 0;
    struct timespec timeout = {(time_t)(left / WN_SECOND), (long)(left % WN_SECOND)};
    eventfd_t rings;

    ppoll(polled, count, deadline == WN_NEVER ? NULL : &timeout, NULL);
    if (polled[0].revents != 0) {
        eventfd_read(polled[0].fd, &rings);
    }
}

#endif
