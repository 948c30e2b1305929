/* Decides which lanes may add. It does no I/O and reads no clock: times are passed in, as
 * nanoseconds.
 *
 * A turn lasts for one call, and is never taken back. Lanes have their own memory, so it is always
 * safe for several to add at once, and that is the way out of every difficulty: a holder that has
 * stalled keeps its turn but blocks no one, and a call that has waited too long goes ahead. */
#ifndef WN_DAEMON_POLICY_H
#define WN_DAEMON_POLICY_H

#include "agg/control/stats.h"
#include "agg/daemon/lane.h"

#define WN_POLICY_STALL    (10 * WN_MILLISECOND)  /* without a step, a holder has stalled */
#define WN_POLICY_GAP_MAX  (5 * WN_MILLISECOND)   /* the longest wait for a job's next call */
#define WN_POLICY_DORMANCY (100 * WN_MILLISECOND) /* idle for longer, a job has no credit */
#define WN_POLICY_WAIT_MAX WN_SECOND

#define WN_NEVER UINT64_MAX

/* A lane, as the policy knows it. The memory is the caller's, and the fields are read-only. */
typedef struct wn_policy_entry {
    struct wn_policy_entry *next;
    bool may_add;
    bool has_stepped; /* in this turn */
    wn_lane_state_t seen;
    uint64_t work;      /* the job's hint */
    uint64_t finished;  /* how much of that is behind it */
    uint64_t service;   /* bytes moved, plus what it missed while dormant */
    uint64_t waited;    /* in all */
    uint64_t since;     /* when it began to wait, to add or to be idle */
    uint64_t active_at; /* when it last did any of those, or took a step */
    uint64_t length;    /* of its last turn */
    uint64_t gap;       /* before its last call */
} wn_policy_entry_t;

typedef struct {
    wn_policy_kind_t kind;
    wn_policy_entry_t *entries; /* oldest first */
    uint64_t service_floor;     /* the least service among active jobs; it never falls */
} wn_policy_t;

void wn_policy_add(wn_policy_t *policy, wn_policy_entry_t *entry, uint64_t work);
void wn_policy_remove(wn_policy_t *policy, wn_policy_entry_t *entry);

/* Takes note of a lane's state, which may end its turn. */
void wn_policy_observe(wn_policy_t *policy, wn_policy_entry_t *entry, const wn_lane_state_t *state,
                       uint64_t now);

/* Gives turns. Says when to decide again if nothing changes: WN_NEVER, unless a call is waiting. */
uint64_t wn_policy_decide(wn_policy_t *policy, uint64_t now);

wn_lane_activity_t wn_policy_activity(const wn_policy_entry_t *entry, uint64_t now);

#endif
