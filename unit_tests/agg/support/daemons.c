#include "unit_tests/agg/support/daemons.h"

#include "unit_tests/agg/support/support.h"

enum { TURNS_A_SLICE = 24, BREAK_DELAY_MAX = 100 };

static void seat_init(sim_daemon_t *seat, const wn_plan_t *plan, uint32_t sequence,
                      wn_channel_t *channel)
{
    size_t size = wn_lane_request_cards_offset(plan);
    void *bytes = sim_zeros(size, 1);
    wn_cause_t cause;

    wn_lane_request_write(bytes, plan, sequence, 0);
    seat->failure = wn_lane_request_read(&seat->lane_request, bytes, size, &cause);
    if (seat->failure == WN_OK) {
        seat->failure = wn_aggregator_init(&seat->aggregator, &seat->lane_request.plan,
                                           seat->lane_request.sequence, wn_codec_at(0), channel);
    }
    free(bytes);
}

sim_agg_t *sim_agg_create(const wn_plan_t *plan, uint32_t sequence, uint64_t seed)
{
    sim_agg_t *agg = sim_zeros(1, sizeof *agg);

    agg->ranks = plan->ranks;
    agg->count = plan->aggregators;
    agg->network = sim_network_create(agg->ranks + (int)agg->count, seed);
    agg->random = ~seed;
    agg->now = 1;
    for (size_t i = 0; i < agg->count; i++) {
        seat_init(&agg->seat[i], plan, sequence,
                  sim_network_channel(agg->network, agg->ranks + (int)i));
    }
    return agg;
}

unsigned sim_agg_destroy(sim_agg_t *agg)
{
    if (agg == NULL) {
        return 0;
    }
    for (size_t i = 0; i < agg->count; i++) {
        wn_aggregator_cleanup(&agg->seat[i].aggregator);
        wn_plan_cleanup(&agg->seat[i].lane_request.plan);
    }

    unsigned leaked = sim_network_destroy(agg->network);
    free(agg);
    return leaked;
}

static void agg_break_channels(sim_agg_t *agg)
{
    for (int rank = 0; rank < agg->ranks; rank++) {
        sim_network_break(agg->network, rank, sim_below(&agg->random, BREAK_DELAY_MAX));
    }
}

static void agg_meet_fate(sim_agg_t *agg)
{
    sim_daemon_t *victim = &agg->seat[agg->victim];

    if (agg->fate == SIM_LIVES || victim->is_gone ||
        sim_network_events(agg->network) < agg->fatal_event) {
        return;
    }
    victim->is_gone = true;
    agg->events++;
    if (agg->fate == SIM_DIES) {
        agg_break_channels(agg);
    }
}

void sim_agg_step(sim_agg_t *agg, size_t index, bool must_try)
{
    sim_daemon_t *seat = &agg->seat[index];

    agg_meet_fate(agg);
    if (seat->is_gone || seat->failure != WN_OK) {
        return;
    }
    if (agg->is_shared && sim_below(&agg->random, TURNS_A_SLICE) == 0) {
        seat->is_held = sim_below(&agg->random, 4) != 0;
    }

    bool may_add = agg->now >= agg->held_until && (must_try || !seat->is_held);
    wn_status_t status = wn_aggregator_progress(&seat->aggregator, may_add);
    agg->events += status != WN_OK;
    if (status != WN_OK && status != WN_IN_PROGRESS) {
        seat->failure = status;
        agg_break_channels(agg); /* as the daemon closes the lane */
    }
}

bool sim_agg_pass_time(sim_agg_t *agg)
{
    bool is_silent = agg->fate == SIM_FALLS_SILENT && agg->seat[agg->victim].is_gone;

    if (agg->now >= agg->held_until) {
        if (!is_silent || agg->waited >= 2 * (uint64_t)SIM_PATIENCE) {
            return false;
        }
        agg->waited += SIM_TICK;
    }
    agg->now += SIM_TICK;
    return true;
}
