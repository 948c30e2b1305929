#include "agg/daemon/policy.h"

#include "base/assert.h"

#include <inttypes.h>

/* The policy waits for an idle job's next call only if the gaps between its calls are at most this
 * many times as long as its turns. Otherwise a trickle of tiny calls would keep the daemon reserved
 * but idle. */
enum { GAP_RATIO_MAX = 4 };

void wn_policy_add(wn_policy_t *policy, wn_policy_entry_t *entry, uint64_t work)
{
    wn_policy_entry_t **end = &policy->entries;

    while (*end != NULL) {
        end = &(*end)->next;
    }
    *entry = (wn_policy_entry_t){.work = work, .may_add = policy->kind == WN_POLICY_PACK};
    *end = entry;
}

void wn_policy_remove(wn_policy_t *policy, wn_policy_entry_t *entry)
{
    wn_policy_entry_t **link = &policy->entries;

    while (*link != entry) {
        wn_assert(*link != NULL, "entry %p is not in the policy", (void *)entry);
        link = &(*link)->next;
    }
    *link = entry->next;
}

static bool is_waiting(const wn_policy_entry_t *entry)
{
    return entry->seen.is_calling && !entry->may_add;
}

static bool is_new(const wn_policy_entry_t *entry)
{
    return entry->active_at == 0;
}

static bool is_dormant(const wn_policy_entry_t *entry, uint64_t now)
{
    return !is_waiting(entry) && (is_new(entry) || now - entry->active_at >= WN_POLICY_DORMANCY);
}

wn_lane_activity_t wn_policy_activity(const wn_policy_entry_t *entry, uint64_t now)
{
    if (!entry->seen.is_calling) {
        return WN_LANE_IDLE;
    }
    if (!entry->may_add) {
        return WN_LANE_WAITING;
    }
    return now - entry->active_at < WN_POLICY_STALL ? WN_LANE_ADDING : WN_LANE_STALLED;
}

static uint64_t bytes_moved(const wn_lane_state_t *state)
{
    return state->bytes_received + state->bytes_sent;
}

static void entry_account(wn_policy_entry_t *entry, const wn_lane_state_t *state)
{
    wn_assert(bytes_moved(state) >= bytes_moved(&entry->seen),
              "a lane's traffic fell from %" PRIu64 " to %" PRIu64 " bytes",
              bytes_moved(&entry->seen), bytes_moved(state));
    entry->service += bytes_moved(state) - bytes_moved(&entry->seen);
    if (!state->is_calling) {
        entry->finished = state->reduced;
    } else if (state->calls != entry->seen.calls) {
        entry->finished = entry->seen.reduced;
    }
}

/* A turn has also ended if the call count has changed, since the next call may follow so closely
 * that the lane is never seen idle. */
static bool has_turn_ended(const wn_policy_entry_t *entry, const wn_lane_state_t *state)
{
    return entry->may_add &&
           (!state->is_calling || (entry->has_stepped && state->calls != entry->seen.calls));
}

static void entry_follow_turn(wn_policy_entry_t *entry, const wn_lane_state_t *state, uint64_t now)
{
    if (has_turn_ended(entry, state)) {
        entry->may_add = false;
        entry->length = now - entry->since;
        entry->since = entry->active_at = now;
    } else if (state->is_calling && !entry->seen.is_calling) {
        entry->gap = is_new(entry) ? 0 : now - entry->since;
        entry->since = entry->active_at = now;
    }
}

void wn_policy_observe(wn_policy_t *policy, wn_policy_entry_t *entry, const wn_lane_state_t *state,
                       uint64_t now)
{
    if (is_dormant(entry, now)) {
        entry->service = WN_MAX(entry->service, policy->service_floor);
    }
    entry_account(entry, state);
    if (policy->kind != WN_POLICY_PACK) {
        entry_follow_turn(entry, state, now);
    }
    if (state->steps != entry->seen.steps) {
        entry->has_stepped = true;
        entry->active_at = now;
    }
    entry->seen = *state;
}

static void raise_service_floor(wn_policy_t *policy, uint64_t now)
{
    uint64_t least = UINT64_MAX;

    for (const wn_policy_entry_t *entry = policy->entries; entry != NULL; entry = entry->next) {
        if (!is_dormant(entry, now)) {
            least = WN_MIN(least, entry->service);
        }
    }
    if (least != UINT64_MAX) {
        policy->service_floor = WN_MAX(policy->service_floor, least);
    }
}

static void entry_grant(wn_policy_entry_t *entry, uint64_t now)
{
    wn_assert(is_waiting(entry) && now >= entry->since,
              "a turn at %" PRIu64 " for a lane with is_calling %d, may_add %d, since %" PRIu64,
              now, entry->seen.is_calling, entry->may_add, entry->since);
    entry->may_add = true;
    entry->has_stepped = false;
    entry->waited += now - entry->since;
    entry->since = entry->active_at = now;
}

/* The entry with the lowest value goes first. Among equals, the oldest does. */
static uint64_t entry_order(const wn_policy_t *policy, const wn_policy_entry_t *entry)
{
    switch (policy->kind) {
    case WN_POLICY_FAIR:
        return entry->service;
    case WN_POLICY_SRTF:
        return entry->work > entry->finished ? entry->work - entry->finished : UINT64_MAX;
    default:
        return 0;
    }
}

/* Returns the time until which an idle job's next call is worth waiting for, or 0. Without that
 * wait, another job would slip into every gap between calls, and every policy would degrade to the
 * jobs taking alternate turns. */
static uint64_t expected_until(const wn_policy_entry_t *entry)
{
    uint64_t wait_max = WN_MIN(WN_POLICY_GAP_MAX, GAP_RATIO_MAX * entry->length);

    return !entry->seen.is_calling && entry->gap <= wait_max ? entry->since + wait_max : 0;
}

static wn_policy_entry_t *find_preferred(const wn_policy_t *policy, uint64_t now)
{
    wn_policy_entry_t *best = NULL;

    for (wn_policy_entry_t *entry = policy->entries; entry != NULL; entry = entry->next) {
        if ((is_waiting(entry) || now < expected_until(entry)) &&
            (best == NULL || entry_order(policy, entry) < entry_order(policy, best))) {
            best = entry;
        }
    }
    return best;
}

/* Returns the time at which all lanes that hold a turn count as stalled, unless they take another
 * step. */
static uint64_t blocked_until(const wn_policy_t *policy)
{
    uint64_t until = 0;

    for (const wn_policy_entry_t *entry = policy->entries; entry != NULL; entry = entry->next) {
        if (entry->may_add) {
            until = WN_MAX(until, entry->active_at + WN_POLICY_STALL);
        }
    }
    return until;
}

/* Grants a turn to every call that has waited too long. Returns the time at which the next call
 * will be overdue, or WN_NEVER if none is waiting. */
static uint64_t grant_overdue(wn_policy_t *policy, uint64_t now)
{
    uint64_t next = WN_NEVER;

    for (wn_policy_entry_t *entry = policy->entries; entry != NULL; entry = entry->next) {
        if (is_waiting(entry) && now - entry->since >= WN_POLICY_WAIT_MAX) {
            entry_grant(entry, now);
        } else if (is_waiting(entry)) {
            next = WN_MIN(next, entry->since + WN_POLICY_WAIT_MAX);
        }
    }
    return next;
}

uint64_t wn_policy_decide(wn_policy_t *policy, uint64_t now)
{
    uint64_t overdue;

    raise_service_floor(policy, now);
    while ((overdue = grant_overdue(policy, now)) != WN_NEVER) {
        uint64_t blocked = blocked_until(policy);
        wn_policy_entry_t *preferred = find_preferred(policy, now);

        wn_assert(preferred != NULL, "no lane is chosen, but a call waits until %" PRIu64, overdue);
        if (now < blocked) {
            return WN_MIN(overdue, blocked);
        }
        if (!is_waiting(preferred)) {
            return WN_MIN(overdue, expected_until(preferred));
        }
        entry_grant(preferred, now);
    }
    return WN_NEVER;
}
