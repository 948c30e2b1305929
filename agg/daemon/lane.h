/* A lane is one team's share of an aggregator: a pipeline with no input of its own, and a
 * channel. It shares its net only with the lanes of the same processes, so that nothing of one
 * job's can reach another's. Credits bound its memory. It never blocks, and one thread must serve
 * all the lanes of a net. */
#ifndef WN_DAEMON_LANE_H
#define WN_DAEMON_LANE_H

#include "net/ucx/net.h"

typedef struct wn_lane wn_lane_t;

typedef struct {
    unsigned ranks;
    size_t memory;    /* the most that it will hold */
    uint64_t net_key; /* lanes with the same key share a net, unless it is 0 */
} wn_lane_cost_t;

typedef struct {
    bool is_calling;  /* some of a call has come, and not all of its sums have been sent */
    bool is_flushed;  /* all that was sent has left */
    uint64_t calls;   /* that have begun */
    uint64_t reduced; /* the sizes of their buffers, in bytes */
    uint64_t steps;   /* rises whenever a call gets further */
    uint64_t bytes_received;
    uint64_t bytes_sent;
} wn_lane_state_t;

/* Checks a job's request, which agg/client/lane_request.h describes, and says what granting it
 * would take. */
wn_status_t wn_lane_estimate(const void *request, size_t size, wn_lane_cost_t *cost,
                             wn_cause_t *cause);

/* Takes some tens of milliseconds for a new net. Of @options, only the settings and the device
 * count. */
wn_status_t wn_lane_open(const void *request, size_t size, const wn_net_options_t *options,
                         wn_lane_t **lane_p, wn_cause_t *cause);

/* At any time. The job's ranks then finish without it. */
void wn_lane_close(wn_lane_t *lane);

/* What the job needs to reach the lane. It is a secret of that job's, and stays the lane's. */
const void *wn_lane_reply(const wn_lane_t *lane, size_t *size);

/* Does a bounded amount of work. Unless @may_add, it only takes in what the credits let the job
 * send, and shows the ranks that it is alive; so call it for every lane that has been woken.
 * The lane's state shows whether it did anything. After an error, close the lane. */
wn_status_t wn_lane_progress(wn_lane_t *lane, bool may_add);

wn_lane_state_t wn_lane_state(wn_lane_t *lane);

/* To sleep: progress until the state no longer changes, arm, and if that is true, wait for the
 * descriptor to be readable. Progress on another lane may bring this one news instead. */
bool wn_lane_has_news(const wn_lane_t *lane);
bool wn_lane_arm(wn_lane_t *lane);
int wn_lane_descriptor(const wn_lane_t *lane);

#endif
