#include "agg/daemon/adder.h"

#include "agg/daemon/bell.h"

#include <inttypes.h>
#include <sched.h>

#define SPIN       (50 * WN_MICROSECOND) /* after its last work, before a lane is put to sleep */
#define DRAIN_TICK WN_MILLISECOND        /* the end of a flush need not wake a lane */

/* A lane, as its adder knows it. None of this needs the lock. */
typedef struct {
    wn_tenant_t *tenant;
    wn_lane_state_t state;
    uint64_t worked_at;
    bool may_add;
    bool is_asleep;
    bool is_finished; /* the daemon is stopping, and its last call is over */
    bool has_failed;
} seat_t;

typedef struct {
    wn_roster_t *roster;
    unsigned index;
    uint64_t deadline; /* for the next conference, if nothing happens */
    unsigned count;
    seat_t seats[WN_JOBS_MAX];
} adder_t;

static void seat_newcomers(adder_t *adder)
{
    for (wn_tenant_t *tenant = adder->roster->tenants; tenant != NULL; tenant = tenant->next) {
        if (tenant->stage == WN_TENANT_RUNNING && tenant->facts.thread == adder->index &&
            !tenant->is_seated) {
            tenant->is_seated = true;
            adder->seats[adder->count++] = (seat_t){.tenant = tenant};
        }
    }
}

static bool must_leave(const seat_t *seat, const wn_roster_t *roster, uint64_t now)
{
    const wn_tenant_t *tenant = seat->tenant;

    if (seat->has_failed || tenant->is_abandoned || (seat->is_finished && seat->state.is_flushed)) {
        return true;
    }
    if (now < roster->drain_deadline) {
        return false;
    }
    wn_warn("closing lane %" PRIu64 " of %s, whose last call did not finish in time",
            tenant->facts.lane, tenant->facts.name);
    return true;
}

static void report_seats(adder_t *adder, uint64_t now)
{
    wn_roster_t *roster = adder->roster;

    for (unsigned i = adder->count; i-- > 0;) {
        seat_t *seat = &adder->seats[i];

        wn_policy_observe(&roster->policy, &seat->tenant->claim, &seat->state, now);
        if (must_leave(seat, roster, now)) {
            wn_roster_evict(roster, seat->tenant);
            *seat = adder->seats[--adder->count];
        }
    }
}

/* While the daemon is stopping, all the calls in progress go ahead, and no others. */
static void seat_take_verdict(seat_t *seat, bool is_draining)
{
    bool may_add = seat->tenant->claim.may_add;

    if (is_draining) {
        seat->is_finished |= !seat->state.is_calling;
        may_add = !seat->is_finished;
    }
    if (is_draining || (may_add && !seat->may_add)) {
        seat->is_asleep = false;
    }
    seat->may_add = may_add;
}

/* Tells the roster how the lanes stand, and learns which may add. False when the work is over. */
static bool confer(adder_t *adder)
{
    wn_roster_t *roster = adder->roster;

    pthread_mutex_lock(&roster->lock);

    uint64_t now = wn_now();
    bool is_draining = wn_roster_is_draining(roster);
    bool is_drained = wn_roster_is_drained(roster);
    seat_newcomers(adder);
    report_seats(adder, now);
    adder->deadline = wn_roster_decide(roster, adder->index, now);
    for (unsigned i = 0; i < adder->count; i++) {
        seat_take_verdict(&adder->seats[i], is_draining);
    }
    pthread_mutex_unlock(&roster->lock);
    if (is_draining && adder->count > 0) {
        adder->deadline = now + DRAIN_TICK;
    }
    return !is_drained;
}

static bool differ(const wn_lane_state_t *a, const wn_lane_state_t *b)
{
    return a->is_calling != b->is_calling || a->calls != b->calls || a->steps != b->steps ||
           a->bytes_received != b->bytes_received || a->bytes_sent != b->bytes_sent;
}

/* True if there is news for the roster. The lane then stays awake, so that the news gets there. */
static bool seat_progress(seat_t *seat)
{
    wn_tenant_t *tenant = seat->tenant;
    wn_status_t status = wn_lane_progress(tenant->lane, seat->may_add);
    wn_lane_state_t before = seat->state;

    seat->state = wn_lane_state(tenant->lane);
    if (status != WN_OK && status != WN_IN_PROGRESS) {
        /* Between calls, that is only a job that has ended. */
        wn_log(before.is_calling || status != WN_ERR_NETWORK ? WN_LOG_WARN : WN_LOG_INFO,
               "closing lane %" PRIu64 " of %s at %s: %s", tenant->facts.lane, tenant->facts.name,
               tenant->facts.peer, wn_status_string(status));
        seat->has_failed = true;
        return true;
    }
    if (status == WN_IN_PROGRESS || differ(&before, &seat->state)) {
        seat->worked_at = wn_now();
        return true;
    }
    seat->is_asleep = wn_now() - seat->worked_at >= SPIN && wn_lane_arm(tenant->lane);
    return false;
}

/* Wakes the lanes that have work. Waits for one only if all are asleep. */
static void watch_sleepers(adder_t *adder)
{
    struct pollfd polled[1 + WN_JOBS_MAX];
    unsigned sleepers = 0;

    polled[0] = (struct pollfd){adder->roster->adder_bells[adder->index], POLLIN, 0};
    for (unsigned i = 0; i < adder->count; i++) {
        const seat_t *seat = &adder->seats[i];
        int descriptor = seat->is_asleep ? wn_lane_descriptor(seat->tenant->lane) : -1;

        polled[1 + i] = (struct pollfd){descriptor, POLLIN, 0};
        sleepers += seat->is_asleep;
    }
    if (sleepers == 0 && adder->count > 0) {
        return;
    }
    wn_bell_wait(polled, 1 + adder->count, sleepers == adder->count ? adder->deadline : 0);
    for (unsigned i = 0; i < adder->count; i++) {
        adder->seats[i].is_asleep &= polled[1 + i].revents == 0;
    }
}

static void progress_seats(adder_t *adder)
{
    bool has_worked = false;
    bool is_spinning = false;

    for (unsigned i = 0; i < adder->count; i++) {
        seat_t *seat = &adder->seats[i];

        if (!seat->is_asleep) {
            has_worked |= seat_progress(seat);
            is_spinning |= !seat->is_asleep;
        }
    }
    if (is_spinning && !has_worked) {
        sched_yield();
    }
}

void wn_adder_run(wn_roster_t *roster, unsigned index)
{
    adder_t adder = {.roster = roster, .index = index};

    while (confer(&adder)) {
        progress_seats(&adder);
        watch_sleepers(&adder);
    }
}
