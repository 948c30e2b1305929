/* The scheduling policy decides which lanes may add. It does no I/O and reads no clock: times are
 * passed in, as nanoseconds.
 *
 * A lane that may add is said to hold a turn. A turn lasts for one call, and is never preempted.
 * Each lane has its own memory, so it is always safe for several to add at once. The policy uses
 * that to avoid deadlock and starvation: a lane that stalls keeps its turn but no longer blocks the
 * others, and a call that has waited for WN_POLICY_WAIT_MAX gets a turn regardless. */
#ifndef WN_DAEMON_POLICY_H
#define WN_DAEMON_POLICY_H

#include "agg/control/stats.h"
#include "agg/daemon/lane.h"

#define WN_POLICY_STALL    (10 * WN_MILLISECOND)  /* a turn with no step for this long is stalled */
#define WN_POLICY_GAP_MAX  (5 * WN_MILLISECOND)   /* the longest wait for a job's next call */
#define WN_POLICY_DORMANCY (100 * WN_MILLISECOND) /* a job idle this long earns no priority */
#define WN_POLICY_WAIT_MAX WN_SECOND

#define WN_NEVER UINT64_MAX

/* The policy's record of one lane. The caller owns the memory, and must not write the fields. */
typedef struct wn_policy_entry {
    struct wn_policy_entry *next;
    bool may_add;
    bool has_stepped; /* the lane has made progress in its current turn */
    wn_lane_state_t seen;
    uint64_t work;      /* the bytes that the job said it would reduce in all */
    uint64_t finished;  /* the bytes of its finished calls */
    uint64_t service;   /* bytes moved; raised to the service floor while dormant */
    uint64_t waited;    /* total time that its calls have waited for a turn */
    uint64_t since;     /* when it last began to wait, to add or to be idle */
    uint64_t active_at; /* the later of that and its last step */
    uint64_t length;    /* duration of its last turn */
    uint64_t gap;       /* idle time before its last call */
} wn_policy_entry_t;

typedef struct {
    wn_policy_kind_t kind;
    wn_policy_entry_t *entries; /* oldest first */
    uint64_t service_floor;     /* the least service among active jobs; never falls */
} wn_policy_t;

/* @work is the job's hint of its total bytes, or 0 if it gave none. */
void wn_policy_add(wn_policy_t *policy, wn_policy_entry_t *entry, uint64_t work);
void wn_policy_remove(wn_policy_t *policy, wn_policy_entry_t *entry);

/* Records a lane's current state. If its call is over, that ends its turn. */
void wn_policy_observe(wn_policy_t *policy, wn_policy_entry_t *entry, const wn_lane_state_t *state,
                       uint64_t now);

/* Grants turns, by setting may_add. Returns the time at which to call it again if nothing else
 * changes, which is WN_NEVER unless a call is waiting. */
uint64_t wn_policy_decide(wn_policy_t *policy, uint64_t now);

wn_lane_activity_t wn_policy_activity(const wn_policy_entry_t *entry, uint64_t now);

#endif
