#include "unit_tests/agg/support/daemons.h"

#include "unit_tests/agg/support/support.h"

enum { TURNS_A_SLICE = 24, BREAK_DELAY_MAX = 100 };

static void daemon_cleanup(sim_daemon_t *daemon)
{
    wn_aggregator_cleanup(&daemon->aggregator);
    wn_plan_cleanup(&daemon->lane_request.plan);
    *daemon = (sim_daemon_t){0};
}

static bool agg_is_whole(const sim_agg_t *agg)
{
    for (size_t i = 0; i < agg->count; i++) {
        if (agg->daemon[i].is_gone || agg->daemon[i].failure != WN_OK) {
            return false;
        }
    }
    return true;
}

bool sim_agg_serve(sim_agg_t *agg, const void *request, size_t size)
{
    wn_cause_t cause;

    if (!agg_is_whole(agg)) {
        return false;
    }
    sim_network_drop_all(agg->network);
    for (size_t i = 0; i < agg->count; i++) {
        sim_daemon_t *daemon = &agg->daemon[i];

        daemon_cleanup(daemon);
        daemon->failure = wn_lane_request_read(&daemon->lane_request, request, size, &cause);
        if (daemon->failure == WN_OK) {
            daemon->failure = wn_aggregator_init(
                &daemon->aggregator, &daemon->lane_request.plan, daemon->lane_request.sequence,
                wn_codec_at(0), sim_network_channel(agg->network, agg->ranks + (int)i));
        }
    }
    return agg_is_whole(agg);
}

sim_agg_t *sim_agg_create(const wn_plan_t *plan, uint32_t sequence, uint64_t seed)
{
    sim_agg_t *agg = sim_zeros(1, sizeof *agg);

    agg->ranks = plan->ranks;
    agg->count = plan->aggregators;
    agg->network = sim_network_create(agg->ranks + (int)agg->count, seed);
    agg->random = ~seed;
    agg->now = 1;

    size_t size = wn_lane_request_addresses_offset(plan);
    void *request = sim_zeros(size, 1);
    wn_lane_request_write(request, plan, sequence, 0);
    sim_agg_serve(agg, request, size);
    free(request);
    return agg;
}

unsigned sim_agg_destroy(sim_agg_t *agg)
{
    if (agg == NULL) {
        return 0;
    }
    for (size_t i = 0; i < agg->count; i++) {
        daemon_cleanup(&agg->daemon[i]);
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
    sim_daemon_t *victim = &agg->daemon[agg->victim];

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
    sim_daemon_t *daemon = &agg->daemon[index];

    agg_meet_fate(agg);
    if (daemon->is_gone || daemon->failure != WN_OK) {
        return;
    }
    if (!agg->is_shared) {
        daemon->is_held = false;
    } else if (sim_below(&agg->random, TURNS_A_SLICE) == 0) {
        daemon->is_held = sim_below(&agg->random, 4) != 0;
    }

    bool may_add = agg->now >= agg->held_until && (must_try || !daemon->is_held);
    uint64_t events = wn_aggregator_events(&daemon->aggregator);
    wn_status_t status = wn_aggregator_progress(&daemon->aggregator, may_add);
    agg->events += status != WN_OK || wn_aggregator_events(&daemon->aggregator) != events;
    if (status != WN_OK) {
        daemon->failure = status;
        agg_break_channels(agg); /* as the daemon closes the lane */
    }
}

bool sim_agg_pass_time(sim_agg_t *agg)
{
    bool is_silent = agg->fate == SIM_FALLS_SILENT && agg->daemon[agg->victim].is_gone;

    if (agg->now >= agg->held_until) {
        if (!is_silent || agg->waited >= 2 * SIM_TIMEOUT) {
            return false;
        }
        agg->waited += SIM_TICK;
    }
    agg->now += SIM_TICK;
    return true;
}
