/* The first phase of set-up. Each rank learns where the others run, and what they know of the
 * network. All then work out from that table which transports to try. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"

#include <stdlib.h>

/* A team's chunk ring, and the packets that it has in flight on a local network. */
#define TEAM_BYTES (8 * WN_MIB)

/* In a place's flags, above the owner's features. */
enum {
    NAMES_AGGREGATORS = 1 << 16,
    NAMES_PLAN_FILE = 1 << 17,
    ALLOWS_UCX = 1 << 18,
    ALLOWS_MPI = 1 << 19,
    PREFERS_UCX = 1 << 20, /* it has not found UCX to fail, or to be slower */
    KNOWS_RATE = 1 << 21,
};

static uint32_t own_flags(const wn_coll_t *coll)
{
    const wn_settings_t *settings = wn_coll_settings(coll);
    const wn_team_t *team = coll->team;

    return team->params.features | (team->params.connector != NULL ? NAMES_AGGREGATORS : 0) |
           (settings->plan[0] != '\0' ? NAMES_PLAN_FILE : 0) |
           (settings->transport != WN_CHOOSE_MPI ? ALLOWS_UCX : 0) |
           (settings->transport != WN_CHOOSE_UCX && team->params.can_use_mpi ? ALLOWS_MPI : 0) |
           (team->link.transport == WN_TRANSPORT_UCX ? PREFERS_UCX : 0) |
           (team->link.picoseconds_per_byte != 0 ? KNOWS_RATE : 0);
}

static wn_status_t bootstrap_fill_tables(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_setup_state_t *setup = &coll->setup;

    if (coll->args.failure != WN_OK) {
        return wn_fail(&coll->cause, coll->args.failure, "%s",
                       wn_status_string(coll->args.failure));
    }
    if (wn_rlimit_check_memory(TEAM_BYTES, "a sum", &coll->cause) != WN_OK) {
        return WN_ERR_LIMIT;
    }
    setup->places = calloc(team->params.ranks, sizeof *setup->places);
    setup->host_of = calloc(team->params.ranks, sizeof *setup->host_of);
    if (setup->places == NULL || setup->host_of == NULL) {
        return wn_fail(&coll->cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    wn_place_t *place = &setup->places[team->params.rank];
    team->link = wn_context_link(team->context);
    wn_place_init(place);
    wn_host_addresses_init(&place->addresses);
    place->context_id = team->context->id;
    place->flags = own_flags(coll);
    place->picoseconds_per_byte = team->link.picoseconds_per_byte;
    return WN_OK;
}

static wn_status_t bootstrap_gather_places(wn_coll_t *coll)
{
    return wn_exchange_allgather(coll, coll->setup.places, sizeof *coll->setup.places);
}

/* @common has the flags of all ranks, and @slowest the greatest of their times for a byte. */
static void bootstrap_choose_transports(wn_coll_t *coll, uint32_t common, uint32_t slowest)
{
    bool *tries = coll->setup.tries;
    wn_link_t *link = &coll->team->link;

    tries[WN_TRANSPORT_UCX] =
        (common & ALLOWS_UCX) && (common & (PREFERS_UCX | ALLOWS_MPI)) != ALLOWS_MPI;
    tries[WN_TRANSPORT_MPI] = (common & ALLOWS_MPI) || !tries[WN_TRANSPORT_UCX];
    if (wn_coll_settings(coll)->transport != WN_CHOOSE_AUTO) {
        wn_cause_set(&link->reason, "WINNOW_TRANSPORT asks for it");
    } else if (!tries[WN_TRANSPORT_UCX] && link->transport == WN_TRANSPORT_UCX) {
        wn_cause_set(&link->reason, "another rank has given up on UCX");
    } else if (link->reason.text[0] == '\0') {
        wn_cause_set(&link->reason, "it is the default");
    }
    link->picoseconds_per_byte = common & KNOWS_RATE ? slowest : 0;
}

static wn_status_t bootstrap_find_hosts(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_team_t *team = coll->team;
    uint32_t common = UINT32_MAX;
    uint32_t slowest = 0;

    for (int rank = 0; rank < team->params.ranks; rank++) {
        team->group += setup->places[rank].context_id * (2 * (uint64_t)rank + 1);
        common &= setup->places[rank].flags;
        slowest = WN_MAX(slowest, setup->places[rank].picoseconds_per_byte);
    }
    team->group |= 1;
    team->common_features = (uint16_t)common;
    team->is_crowded = wn_places_are_crowded(setup->places, team->params.ranks, team->params.rank);
    setup->all_name_aggregators = common & NAMES_AGGREGATORS;
    setup->wants_plan_file = setup->places[0].flags & NAMES_PLAN_FILE;
    bootstrap_choose_transports(coll, common, slowest);
    return wn_explain(
        &coll->cause,
        wn_places_number_hosts(setup->places, team->params.ranks, setup->host_of, &team->hosts),
        "finding the hosts");
}

static wn_status_t bootstrap_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {NULL, bootstrap_fill_tables},
        {bootstrap_gather_places, bootstrap_find_hosts},
    };

    if (coll->step == 0) {
        coll->setup = (wn_setup_state_t){.objector = WN_NO_RANK};
    }

    wn_status_t status = wn_steps_progress(coll, steps, WN_COUNT_OF(steps));
    if (status == WN_OK) {
        coll->setup.objector = coll->votes.objector;
    }
    return status;
}

const wn_phase_t wn_phase_bootstrap = {.name = "bootstrap", .progress = bootstrap_progress};
