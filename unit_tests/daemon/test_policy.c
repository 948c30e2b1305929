/* Tests the policy on simulated daemons with a simulated clock. In each tick a daemon advances one
 * job by one step, going round the jobs that may add. A job that uses two daemons advances only
 * while both let it add. */
#include "agg/daemon/policy.h"
#include "unit_tests/unit.h"

#define TICK (100 * WN_MICROSECOND)

enum { JOBS_MAX = 3, DAEMONS_MAX = 2, STEP_BYTES = 10000, SECOND = 10000 /* ticks */ };

/* Times are in ticks. */
typedef struct {
    unsigned size; /* steps in a call */
    unsigned gap;
    unsigned calls; /* 0 to call for ever */
    unsigned start;
    unsigned lag[DAEMONS_MAX]; /* how late each daemon hears of a call */
    unsigned hint;             /* in steps */
    unsigned dies_at;          /* in steps; 0 for never */

    wn_policy_entry_t entries[DAEMONS_MAX];
    wn_lane_state_t states[DAEMONS_MAX];
    unsigned steps;
    unsigned ended_at;
    unsigned longest_wait;
} job_t;

typedef struct {
    unsigned daemons;
    job_t jobs[JOBS_MAX];

    wn_policy_t policies[DAEMONS_MAX];
    uint64_t deadlines[DAEMONS_MAX];
    unsigned count;
    unsigned tick;
    unsigned turn;
    unsigned most_at_once;
} sim_t;

static uint64_t sim_now(const sim_t *sim)
{
    return WN_SECOND + sim->tick * TICK;
}

static void sim_start(sim_t *sim, wn_policy_kind_t kind)
{
    sim->daemons = WN_MAX(sim->daemons, 1);
    while (sim->count < JOBS_MAX && sim->jobs[sim->count].size > 0) {
        sim->count++;
    }
    for (unsigned d = 0; d < sim->daemons; d++) {
        sim->policies[d].kind = kind;
        for (unsigned i = 0; i < sim->count; i++) {
            /* The second daemon met the jobs in the opposite order. */
            job_t *job = &sim->jobs[d == 0 ? i : sim->count - 1 - i];

            wn_policy_add(&sim->policies[d], &job->entries[d], (uint64_t)job->hint * STEP_BYTES);
        }
    }
}

/* As in the daemon, the policy runs only when a lane's state changes or its own deadline passes. */
static void sim_report(sim_t *sim, job_t *job, unsigned d)
{
    wn_policy_observe(&sim->policies[d], &job->entries[d], &job->states[d], sim_now(sim));
    sim->deadlines[d] = 0;
}

static void job_call(sim_t *sim, job_t *job, unsigned d)
{
    wn_lane_state_t *state = &job->states[d];

    if (job->ended_at == 0 && !state->is_calling && sim->tick >= job->start + job->lag[d]) {
        state->is_calling = true;
        state->calls++;
        state->reduced += (uint64_t)job->size * STEP_BYTES;
        sim_report(sim, job, d);
    }
    if (state->is_calling && !job->entries[d].may_add) {
        job->longest_wait = WN_MAX(job->longest_wait, sim->tick - job->start - job->lag[d]);
    }
}

static bool can_step(const sim_t *sim, const job_t *job)
{
    bool can = job->dies_at == 0 || job->steps < job->dies_at;

    for (unsigned d = 0; d < sim->daemons; d++) {
        can &= job->states[d].is_calling && job->entries[d].may_add;
    }
    return can;
}

static void job_step(sim_t *sim, job_t *job)
{
    bool ends_call = ++job->steps == job->states[0].calls * job->size;

    for (unsigned d = 0; d < sim->daemons; d++) {
        job->states[d].steps++;
        job->states[d].bytes_received += STEP_BYTES;
        job->states[d].is_calling = !ends_call;
        sim_report(sim, job, d);
    }
    if (ends_call) {
        job->start = sim->tick + 1 + job->gap;
        job->ended_at = job->steps == job->calls * job->size ? sim->tick : 0;
    }
}

static void sim_decide(sim_t *sim)
{
    for (unsigned d = 0; d < sim->daemons; d++) {
        if (sim_now(sim) >= sim->deadlines[d]) {
            sim->deadlines[d] = wn_policy_decide(&sim->policies[d], sim_now(sim));
        }
    }
}

static void sim_run(sim_t *sim, unsigned ticks)
{
    for (; ticks > 0; ticks--, sim->tick++) {
        job_t *ready[JOBS_MAX];
        unsigned count = 0;

        for (unsigned i = 0; i < sim->count; i++) {
            for (unsigned d = 0; d < sim->daemons; d++) {
                job_call(sim, &sim->jobs[i], d);
            }
        }
        sim_decide(sim);
        for (unsigned i = 0; i < sim->count; i++) {
            if (can_step(sim, &sim->jobs[i])) {
                ready[count++] = &sim->jobs[i];
            }
        }
        if (count > 0) {
            job_step(sim, ready[sim->turn++ % count]);
        }
        sim->most_at_once = WN_MAX(sim->most_at_once, count);
        sim_decide(sim);
    }
}

static void check_within_a_tenth(unsigned a, unsigned b)
{
    ck_assert_msg(a > 0 && 10 * WN_MAX(a, b) <= 11 * WN_MIN(a, b), "%u and %u", a, b);
}

START_TEST(fair_gives_equal_service)
{
    static const unsigned sizes[][2] = {{500, 500}, {10, 1000}, {1000, 10}, {3, 2500}};
    sim_t sim = {.jobs = {{sizes[_i][0], .gap = 2}, {sizes[_i][1], .gap = 2}}};

    sim_start(&sim, WN_POLICY_FAIR);
    sim_run(&sim, 10 * SECOND);
    check_within_a_tenth(sim.jobs[0].steps, sim.jobs[1].steps);
    ck_assert_uint_eq(sim.most_at_once, 1);
    ck_assert_uint_gt(sim.jobs[0].steps + sim.jobs[1].steps, sim.tick * UINT64_C(7) / 10);
}
END_TEST

/* The second job is new in one case, and back from a long pause in the other. */
START_TEST(fair_gives_no_credit_for_absence)
{
    sim_t sim = {.jobs = {{100, .gap = 2}, {100, .gap = 2, .start = _i ? 0 : 5 * SECOND}}};

    sim_start(&sim, WN_POLICY_FAIR);
    while (_i && sim.jobs[1].steps < 100) {
        sim_run(&sim, 1);
    }
    sim.jobs[1].start = 5 * SECOND;
    sim_run(&sim, 5 * SECOND - sim.tick);

    unsigned before[] = {sim.jobs[0].steps, sim.jobs[1].steps};
    sim_run(&sim, SECOND);
    check_within_a_tenth(sim.jobs[0].steps - before[0], sim.jobs[1].steps - before[1]);
}
END_TEST

START_TEST(a_dead_job_does_not_lower_a_newcomers_start)
{
    sim_t sim = {
        .jobs = {{100, .dies_at = 1}, {100, .gap = 2}, {100, .gap = 2, .start = 5 * SECOND}}};

    sim_start(&sim, WN_POLICY_FAIR);
    sim_run(&sim, 5 * SECOND);

    unsigned before = sim.jobs[1].steps;
    sim_run(&sim, SECOND);
    check_within_a_tenth(sim.jobs[1].steps - before, sim.jobs[2].steps);
}
END_TEST

START_TEST(a_short_job_beside_a_long_one)
{
    /* The long job takes 6,000 steps, and the short one 1,000. */
    static const unsigned ends[] = {[WN_POLICY_FAIR] = 2100,
                                    [WN_POLICY_FIFO] = 7100,
                                    [WN_POLICY_PACK] = 2100,
                                    [WN_POLICY_SRTF] = 1100};
    sim_t sim = {.jobs = {{100, .gap = 2, .calls = 60, .hint = 6000},
                          {100, .gap = 2, .calls = 10, .hint = 1000, .start = 50}}};

    sim_start(&sim, _i);
    sim_run(&sim, SECOND);
    check_within_a_tenth(sim.jobs[1].ended_at, ends[_i]);
    check_within_a_tenth(sim.jobs[0].ended_at, _i == WN_POLICY_FIFO ? 6100 : 7100);
    ck_assert_uint_eq(sim.most_at_once, _i == WN_POLICY_PACK ? 2 : 1);
}
END_TEST

START_TEST(srtf_puts_no_hint_and_a_spent_one_last)
{
    sim_t sim = {.jobs = {{100, .gap = 2, .hint = _i ? 200 : 0},
                          {100, .gap = 2, .calls = 20, .hint = 2000, .start = 50}}};

    sim_start(&sim, WN_POLICY_SRTF);
    while (sim.jobs[1].ended_at == 0) {
        sim_run(&sim, 1);
    }
    ck_assert_uint_eq(sim.jobs[0].steps, _i ? 200 : 100);
}
END_TEST

START_TEST(no_call_waits_past_the_bound)
{
    sim_t sim = {.jobs = {{3 * SECOND, .hint = 100 * SECOND}, {10, .start = 5}, {100, .start = 7}}};

    sim_start(&sim, _i);
    sim_run(&sim, 10 * SECOND);
    for (int i = 0; i < JOBS_MAX; i++) {
        ck_assert_uint_le(sim.jobs[i].longest_wait, SECOND);
        ck_assert_uint_ge(sim.jobs[i].steps, WN_MIN(9 * sim.jobs[i].size, 3 * SECOND));
    }
}
END_TEST

START_TEST(a_stalled_holder_blocks_no_one)
{
    sim_t sim = {.jobs = {{100, .dies_at = 50, .hint = 100}, {100, .calls = 10, .start = 5}}};

    sim_start(&sim, _i);
    sim_run(&sim, SECOND);
    ck_assert_uint_gt(sim.jobs[1].ended_at, 0);
    ck_assert_uint_le(sim.jobs[1].ended_at, 50 + WN_POLICY_STALL / TICK + 1000);
    ck_assert(sim.jobs[0].entries[0].may_add);
    ck_assert_int_eq(wn_policy_activity(&sim.jobs[0].entries[0], sim_now(&sim)), WN_LANE_STALLED);
    ck_assert(sim.deadlines[0] == WN_NEVER);
}
END_TEST

START_TEST(crossed_holders_both_finish)
{
    sim_t sim = {.daemons = 2,
                 .jobs = {{500, .gap = 2, .calls = 8, .lag = {0, 3}},
                          {500, .gap = 2, .calls = 8, .lag = {3, 0}}}};

    sim_start(&sim, _i);
    sim_run(&sim, 10);
    if (_i != WN_POLICY_PACK) {
        ck_assert(sim.jobs[0].entries[0].may_add && !sim.jobs[0].entries[1].may_add);
        ck_assert(sim.jobs[1].entries[1].may_add && !sim.jobs[1].entries[0].may_add);
    }
    sim_run(&sim, SECOND);
    for (int i = 0; i < 2; i++) {
        ck_assert_uint_gt(sim.jobs[i].ended_at, 0);
    }
}
END_TEST

START_TEST(a_trickle_of_tiny_calls_is_not_waited_for)
{
    sim_t sim = {.jobs = {{2, .gap = 40, .hint = 100 * SECOND}, {100, .gap = 2}}};

    sim_start(&sim, _i);
    sim_run(&sim, SECOND);
    ck_assert_uint_gt(sim.jobs[1].steps, SECOND * 9 / 10);
}
END_TEST

START_TEST(a_turn_ends_though_the_lane_is_never_seen_idle)
{
    wn_policy_t policy = {.kind = WN_POLICY_FAIR};
    wn_lane_state_t state = {.is_calling = true, .calls = 1};
    wn_policy_entry_t entries[2];
    uint64_t now = WN_SECOND;

    for (int i = 0; i < 2; i++) {
        wn_policy_add(&policy, &entries[i], 0);
        wn_policy_observe(&policy, &entries[i], &state, now);
    }
    for (state.calls = 1; state.calls <= 2; state.calls++) {
        wn_policy_decide(&policy, ++now);
        ck_assert(entries[0].may_add && !entries[1].may_add);
        state.bytes_sent = ++state.steps;
        wn_policy_observe(&policy, &entries[0], &state, ++now);
    }
    wn_policy_decide(&policy, now);
    ck_assert(!entries[0].may_add && entries[1].may_add);
    wn_policy_remove(&policy, &entries[1]);
    ck_assert(wn_policy_decide(&policy, now) == WN_NEVER);
    ck_assert(entries[0].may_add);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("policy");
    TCase *tcase = unit_case(suite, "simulated");

    tcase_add_loop_test(tcase, fair_gives_equal_service, 0, 4);
    tcase_add_loop_test(tcase, fair_gives_no_credit_for_absence, 0, 2);
    tcase_add_test(tcase, a_dead_job_does_not_lower_a_newcomers_start);
    tcase_add_loop_test(tcase, a_short_job_beside_a_long_one, 0, WN_POLICY_COUNT);
    tcase_add_loop_test(tcase, srtf_puts_no_hint_and_a_spent_one_last, 0, 2);
    tcase_add_loop_test(tcase, no_call_waits_past_the_bound, 0, WN_POLICY_COUNT);
    tcase_add_loop_test(tcase, a_stalled_holder_blocks_no_one, 0, WN_POLICY_COUNT);
    tcase_add_loop_test(tcase, crossed_holders_both_finish, 0, WN_POLICY_COUNT);
    tcase_add_loop_test(tcase, a_trickle_of_tiny_calls_is_not_waited_for, 0, WN_POLICY_COUNT);
    tcase_add_test(tcase, a_turn_ends_though_the_lane_is_never_seen_idle);
    return suite;
}
