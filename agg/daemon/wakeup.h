/* Wake-up descriptors, with which one thread wakes another from poll(). Each is an eventfd, which
 * is readable from when it is signalled until wn_wakeup_poll() clears it. */
#ifndef WN_DAEMON_WAKEUP_H
#define WN_DAEMON_WAKEUP_H

#include "agg/daemon/policy.h"

#include <poll.h>
#include <sys/eventfd.h>

static inline int wn_wakeup_open(void)
{
    return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

/* This is safe to call in a signal handler. */
static inline void wn_wakeup_signal(int wakeup)
{
    eventfd_write(wakeup, 1);
}

/* Polls until an event or @deadline, which may be in the past or WN_NEVER. polled[0] must be a
 * wake-up descriptor, and is cleared. */
static inline void wn_wakeup_poll(struct pollfd *polled, size_t count, uint64_t deadline)
{
    uint64_t now = wn_now();
    uint64_t left = deadline > now ? deadline - now : 0;
    struct timespec timeout = wn_timespec(left);
    eventfd_t signals;

    ppoll(polled, count, deadline == WN_NEVER ? NULL : &timeout, NULL);
    if (polled[0].revents != 0) {
        eventfd_read(polled[0].fd, &signals);
    }
}

#endif
