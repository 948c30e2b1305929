#include "unit_tests/agg/aid.h"

#include "unit_tests/agg/support.h"

enum { TURNS_A_SLICE = 24, BREAK_DELAY_MAX = 100 };

static void seat_init(sim_seat_t *seat, const wn_plan_t *plan, uint32_t sequence,
                      wn_channel_t *channel)
{
    size_t size = wn_charter_cards_offset(plan);
    void *bytes = sim_zeros(size, 1);
    wn_cause_t cause;

    wn_charter_write(bytes, plan, sequence, 0);
    seat->failure = wn_charter_read(&seat->charter, bytes, size, &cause);
    if (seat->failure == WN_OK) {
        seat->failure = wn_aggregator_init(&seat->aggregator, &seat->charter.plan,
                                           seat->charter.sequence, wn_codec_at(0), channel);
    }
    free(bytes);
}

sim_aid_t *sim_aid_create(const wn_plan_t *plan, uint32_t sequence, uint64_t seed)
{
    sim_aid_t *aid = sim_zeros(1, sizeof *aid);

    aid->ranks = plan->ranks;
    aid->count = plan->aggregators;
    aid->network = sim_network_create(aid->ranks + (int)aid->count, seed);
    aid->random = ~seed;
    aid->now = 1;
    for (size_t i = 0; i < aid->count; i++) {
        seat_init(&aid->seat[i], plan, sequence,
                  sim_network_channel(aid->network, aid->ranks + (int)i));
    }
    return aid;
}

unsigned sim_aid_destroy(sim_aid_t *aid)
{
    if (aid == NULL) {
        return 0;
    }
    for (size_t i = 0; i < aid->count; i++) {
        wn_aggregator_cleanup(&aid->seat[i].aggregator);
        wn_plan_cleanup(&aid->seat[i].charter.plan);
    }

    unsigned leaked = sim_network_destroy(aid->network);
    free(aid);
    return leaked;
}

static void aid_break_channels(sim_aid_t *aid)
{
    for (int rank = 0; rank < aid->ranks; rank++) {
        sim_network_break(aid->network, rank, sim_below(&aid->random, BREAK_DELAY_MAX));
    }
}

static void aid_meet_fate(sim_aid_t *aid)
{
    sim_seat_t *victim = &aid->seat[aid->victim];

    if (aid->fate == SIM_LIVES || victim->is_gone ||
        sim_network_events(aid->network) < aid->fatal_event) {
        return;
    }
    victim->is_gone = true;
    aid->events++;
    if (aid->fate == SIM_DIES) {
        aid_break_channels(aid);
    }
}

void sim_aid_step(sim_aid_t *aid, size_t index, bool must_try)
{
    sim_seat_t *seat = &aid->seat[index];

    aid_meet_fate(aid);
    if (seat->is_gone || seat->failure != WN_OK) {
        return;
    }
    if (aid->is_shared && sim_below(&aid->random, TURNS_A_SLICE) == 0) {
        seat->is_held = sim_below(&aid->random, 4) != 0;
    }

    bool may_add = aid->now >= aid->held_until && (must_try || !seat->is_held);
    wn_status_t status = wn_aggregator_progress(&seat->aggregator, may_add);
    aid->events += status != WN_OK;
    if (status != WN_OK && status != WN_IN_PROGRESS) {
        seat->failure = status;
        aid_break_channels(aid); /* as the daemon closes the lane */
    }
}

bool sim_aid_pass_time(sim_aid_t *aid)
{
    bool is_silent = aid->fate == SIM_FALLS_SILENT && aid->seat[aid->victim].is_gone;

    if (aid->now >= aid->held_until) {
        if (!is_silent || aid->waited >= 2 * (uint64_t)SIM_PATIENCE) {
            return false;
        }
        aid->waited += SIM_TICK;
    }
    aid->now += SIM_TICK;
    return true;
}
