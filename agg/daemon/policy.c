#include "agg/daemon/policy.h"

/* A job is waited for only if its gaps are at most this many times as long as its turns. Otherwise
 * a trickle of tiny calls would keep the daemon both reserved and idle. */
enum { GAP_RATIO_MAX = 4 };

void wn_policy_add(wn_policy_t *policy, wn_policy_claim_t *claim, uint64_t work)
{
    wn_policy_claim_t **end = &policy->claims;

    while (*end != NULL) {
        end = &(*end)->next;
    }
    *claim = (wn_policy_claim_t){.work = work, .may_add = policy->kind == WN_POLICY_PACK};
    *end = claim;
}

void wn_policy_remove(wn_policy_t *policy, wn_policy_claim_t *claim)
{
    wn_policy_claim_t **link = &policy->claims;

    while (*link != claim) {
        link = &(*link)->next;
    }
    *link = claim->next;
}

static bool is_waiting(const wn_policy_claim_t *claim)
{
    return claim->seen.is_calling && !claim->may_add;
}

static bool is_new(const wn_policy_claim_t *claim)
{
    return claim->active_at == 0;
}

static bool is_dormant(const wn_policy_claim_t *claim, uint64_t now)
{
    return !is_waiting(claim) && (is_new(claim) || now - claim->active_at >= WN_POLICY_DORMANCY);
}

wn_lane_activity_t wn_claim_activity(const wn_policy_claim_t *claim, uint64_t now)
{
    if (!claim->seen.is_calling) {
        return WN_LANE_IDLE;
    }
    if (!claim->may_add) {
        return WN_LANE_WAITING;
    }
    return now - claim->active_at < WN_POLICY_STALL ? WN_LANE_ADDING : WN_LANE_STALLED;
}

static uint64_t bytes_moved(const wn_lane_state_t *state)
{
    return state->bytes_received + state->bytes_sent;
}

static void claim_account(wn_policy_claim_t *claim, const wn_lane_state_t *state)
{
    claim->service += bytes_moved(state) - bytes_moved(&claim->seen);
    if (!state->is_calling) {
        claim->finished = state->reduced;
    } else if (state->calls != claim->seen.calls) {
        claim->finished = claim->seen.reduced;
    }
}

/* The next call may follow so closely that the lane is never seen idle. */
static bool has_turn_ended(const wn_policy_claim_t *claim, const wn_lane_state_t *state)
{
    return claim->may_add &&
           (!state->is_calling || (claim->has_stepped && state->calls != claim->seen.calls));
}

static void claim_follow_turn(wn_policy_claim_t *claim, const wn_lane_state_t *state, uint64_t now)
{
    if (has_turn_ended(claim, state)) {
        claim->may_add = false;
        claim->length = now - claim->since;
        claim->since = claim->active_at = now;
    } else if (state->is_calling && !claim->seen.is_calling) {
        claim->gap = is_new(claim) ? 0 : now - claim->since;
        claim->since = claim->active_at = now;
    }
}

void wn_policy_observe(wn_policy_t *policy, wn_policy_claim_t *claim, const wn_lane_state_t *state,
                       uint64_t now)
{
    if (is_dormant(claim, now)) {
        claim->service = WN_MAX(claim->service, policy->floor);
    }
    claim_account(claim, state);
    if (policy->kind != WN_POLICY_PACK) {
        claim_follow_turn(claim, state, now);
    }
    if (state->steps != claim->seen.steps) {
        claim->has_stepped = true;
        claim->active_at = now;
    }
    claim->seen = *state;
}

static void raise_floor(wn_policy_t *policy, uint64_t now)
{
    uint64_t least = UINT64_MAX;

    for (const wn_policy_claim_t *claim = policy->claims; claim != NULL; claim = claim->next) {
        if (!is_dormant(claim, now)) {
            least = WN_MIN(least, claim->service);
        }
    }
    if (least != UINT64_MAX) {
        policy->floor = WN_MAX(policy->floor, least);
    }
}

static void claim_grant(wn_policy_claim_t *claim, uint64_t now)
{
    claim->may_add = true;
    claim->has_stepped = false;
    claim->waited += now - claim->since;
    claim->since = claim->active_at = now;
}

/* The least goes first; among equals, the oldest. */
static uint64_t claim_order(const wn_policy_t *policy, const wn_policy_claim_t *claim)
{
    switch (policy->kind) {
    case WN_POLICY_FAIR:
        return claim->service;
    case WN_POLICY_SRTF:
        return claim->work > claim->finished ? claim->work - claim->finished : UINT64_MAX;
    default:
        return 0;
    }
}

/* Until when an idle job's next call is worth waiting for. Were it not waited for, another job
 * would slip into every gap, and all policies would come to the same alternation. */
static uint64_t expected_until(const wn_policy_claim_t *claim)
{
    uint64_t patience = WN_MIN(WN_POLICY_GAP_MAX, GAP_RATIO_MAX * claim->length);

    return !claim->seen.is_calling && claim->gap <= patience ? claim->since + patience : 0;
}

static wn_policy_claim_t *find_preferred(const wn_policy_t *policy, uint64_t now)
{
    wn_policy_claim_t *best = NULL;

    for (wn_policy_claim_t *claim = policy->claims; claim != NULL; claim = claim->next) {
        if ((is_waiting(claim) || now < expected_until(claim)) &&
            (best == NULL || claim_order(policy, claim) < claim_order(policy, best))) {
            best = claim;
        }
    }
    return best;
}

/* When all holders will have stalled, unless they take another step. */
static uint64_t blocked_until(const wn_policy_t *policy)
{
    uint64_t until = 0;

    for (const wn_policy_claim_t *claim = policy->claims; claim != NULL; claim = claim->next) {
        if (claim->may_add) {
            until = WN_MAX(until, claim->active_at + WN_POLICY_STALL);
        }
    }
    return until;
}

/* Gives the time at which the next call will be overdue. */
static uint64_t grant_overdue(wn_policy_t *policy, uint64_t now)
{
    uint64_t next = WN_NEVER;

    for (wn_policy_claim_t *claim = policy->claims; claim != NULL; claim = claim->next) {
        if (is_waiting(claim) && now - claim->since >= WN_POLICY_WAIT_MAX) {
            claim_grant(claim, now);
        } else if (is_waiting(claim)) {
            next = WN_MIN(next, claim->since + WN_POLICY_WAIT_MAX);
        }
    }
    return next;
}

uint64_t wn_policy_decide(wn_policy_t *policy, uint64_t now)
{
    uint64_t overdue;

    raise_floor(policy, now);
    while ((overdue = grant_overdue(policy, now)) != WN_NEVER) {
        uint64_t blocked = blocked_until(policy);
        wn_policy_claim_t *preferred = find_preferred(policy, now);

        if (now < blocked) {
            return WN_MIN(overdue, blocked);
        }
        if (!is_waiting(preferred)) {
            return WN_MIN(overdue, expected_until(preferred));
        }
        claim_grant(preferred, now);
    }
    return WN_NEVER;
}
