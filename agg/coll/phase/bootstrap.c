/* The first phase of set-up. Each rank opens a channel, and learns where the others run. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"

#include <stdlib.h>

/* In a place's flags, above the owner's features. */
enum { NAMES_AGGREGATORS = 1 << 16, NAMES_PLAN_FILE = 1 << 17 };

/* Puts the size of our address in the ballot. The next step reads the maximum. */
static wn_status_t bootstrap_open(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_transport_t *transport;
    size_t size;

    if (coll->args.failure != WN_OK) {
        return wn_fail(&coll->cause, coll->args.failure, "%s",
                       wn_status_string(coll->args.failure));
    }

    wn_status_t status = wn_context_transport(team->context, &transport, &coll->cause);
    if (status == WN_OK) {
        status = transport->ops->create_channel(transport, team->params.rank, &team->channel,
                                                &coll->cause);
    }
    if (status == WN_OK) {
        team->channel->ops->address(team->channel, &size);
        coll->ballot.value = size;
    }
    return status;
}

static wn_status_t bootstrap_fill_tables(wn_coll_t *coll)
{
    const wn_team_params_t *params = &coll->team->params;
    wn_channel_t *channel = coll->team->channel;
    wn_setup_state_t *setup = &coll->setup;
    size_t size;

    setup->address_size = coll->votes.value;
    setup->addresses = calloc(params->ranks, setup->address_size);
    setup->places = calloc(params->ranks, sizeof *setup->places);
    setup->host_of = calloc(params->ranks, sizeof *setup->host_of);
    if (setup->addresses == NULL || setup->places == NULL || setup->host_of == NULL) {
        return wn_fail(&coll->cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    const void *address = channel->ops->address(channel, &size);
    memcpy(setup->addresses + params->rank * setup->address_size, address, size);

    wn_place_t *place = &setup->places[params->rank];
    wn_place_init(place);
    place->flags = params->features | (params->connector != NULL ? NAMES_AGGREGATORS : 0) |
                   (wn_coll_settings(coll)->plan[0] != '\0' ? NAMES_PLAN_FILE : 0);
    return WN_OK;
}

static wn_status_t bootstrap_gather_places(wn_coll_t *coll)
{
    return wn_exchange_allgather(coll, coll->setup.places, sizeof *coll->setup.places);
}

static wn_status_t bootstrap_find_hosts(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_team_t *team = coll->team;
    uint64_t common = UINT64_MAX;

    for (int rank = 0; rank < team->params.ranks; rank++) {
        common &= setup->places[rank].flags;
    }
    team->common_features = (uint16_t)common;
    team->is_crowded = wn_places_are_crowded(setup->places, team->params.ranks, team->params.rank);
    setup->all_name_aggregators = common & NAMES_AGGREGATORS;
    setup->wants_plan_file = setup->places[0].flags & NAMES_PLAN_FILE;
    return wn_explain(
        &coll->cause,
        wn_places_number_hosts(setup->places, team->params.ranks, setup->host_of, &team->hosts),
        "finding the hosts");
}

static wn_status_t bootstrap_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {NULL, bootstrap_open},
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
