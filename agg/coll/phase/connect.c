/* The two phases that connect each rank to its peers: over UCX, and over the MPI. The second runs
 * if UCX is not to be had, or if the two are yet to be compared. Set-up fails only if neither
 * works. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"

#include <stdlib.h>

/* How long a connection may take before it counts as failed. UCX gets less if the MPI is next. */
#define WIREUP_TIMEOUT       (20 * WN_SECOND)
#define WIREUP_TIMEOUT_SHORT (3 * WN_SECOND)

static wn_transport_kind_t kind_of(const wn_coll_t *coll)
{
    return *coll->phase == &wn_phase_connect_ucx ? WN_TRANSPORT_UCX : WN_TRANSPORT_MPI;
}

static bool has_alternative(const wn_coll_t *coll)
{
    return kind_of(coll) == WN_TRANSPORT_UCX && coll->setup.tries[WN_TRANSPORT_MPI];
}

/* Returns the addresses of the next rank that is on another host, or NULL. */
static const wn_host_addresses_t *find_other_host(const wn_coll_t *coll)
{
    const wn_team_params_t *params = &coll->team->params;
    const int *host_of = coll->setup.host_of;

    for (int i = 1; i < params->ranks; i++) {
        int rank = (params->rank + i) % params->ranks;

        if (host_of[rank] != host_of[params->rank]) {
            return &coll->setup.places[rank].addresses;
        }
    }
    return NULL;
}

/* This has a vote of its own, so that no rank opens a transport that another cannot afford. */
static wn_status_t connect_check_limits(wn_coll_t *coll)
{
    return kind_of(coll) == WN_TRANSPORT_UCX ? wn_transport_check_ucx_limits(&coll->cause) : WN_OK;
}

/* Puts the size of our address in the ballot. The next step reads the maximum. */
static wn_status_t connect_open(wn_coll_t *coll)
{
    wn_channel_t **channel = &coll->setup.channels[kind_of(coll)];
    wn_team_t *team = coll->team;
    wn_transport_t *transport;
    size_t size;

    wn_status_t status = wn_context_transport(team->context, kind_of(coll), find_other_host(coll),
                                              &transport, &coll->cause);
    if (status == WN_OK) {
        status =
            transport->ops->create_channel(transport, team->params.rank, channel, &coll->cause);
    }
    if (status == WN_OK) {
        (*channel)->ops->address(*channel, &size);
        coll->ballot.value = size;
    }
    return status;
}

static wn_status_t connect_fill_table(wn_coll_t *coll)
{
    const wn_team_params_t *params = &coll->team->params;
    wn_setup_state_t *setup = &coll->setup;
    wn_channel_t *channel = setup->channels[kind_of(coll)];
    size_t size;

    setup->address_size = coll->votes.value;
    if ((setup->addresses = calloc(params->ranks, setup->address_size)) == NULL) {
        return wn_fail(&coll->cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    const void *address = channel->ops->address(channel, &size);
    memcpy(setup->addresses + params->rank * setup->address_size, address, size);
    return WN_OK;
}

static wn_status_t connect_gather_addresses(wn_coll_t *coll)
{
    return wn_exchange_allgather(coll, coll->setup.addresses, coll->setup.address_size);
}

static wn_status_t connect_to_peers(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_channel_t *channel = setup->channels[kind_of(coll)];
    wn_team_t *team = coll->team;
    wn_status_t status = WN_OK;

    for (size_t i = 0; status == WN_OK && i < team->schedule.neighbour_count; i++) {
        int rank = team->schedule.neighbours[i].rank;
        wn_contact_t contact = {rank, setup->addresses + rank * setup->address_size,
                                setup->address_size,
                                setup->host_of[rank] == setup->host_of[team->params.rank]};

        if (rank != team->params.rank) {
            status = channel->ops->connect(channel, &contact, &coll->cause);
        }
    }
    setup->deadline = 0;
    return status;
}

/* On one host, dense data gains only if packets are read in place. */
static wn_status_t connect_check_sharing(wn_coll_t *coll, const wn_channel_attr_t *attr)
{
    if (wn_coll_settings(coll)->min_bytes == WN_SIZE_AUTO && coll->team->hosts == 1 &&
        coll->team->params.ranks > 1 && attr->shared_ranks == 0) {
        return wn_fail(&coll->cause, WN_ERR_NETWORK,
                       "no shared memory (6 MiB a rank): check UCX_TLS and "
                       "kernel.shmmax, or set WINNOW_MIN_BYTES to offload without it");
    }
    return WN_OK;
}

/* Transports connect lazily, so only the arrival of a first message, our wireup message, shows that
 * a connection works. */
static wn_status_t connect_await_wireups(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_channel_t *channel = setup->channels[kind_of(coll)];
    wn_status_t status = channel->ops->progress(channel);
    wn_channel_attr_t attr = channel->ops->query(channel);
    uint64_t now = wn_context_now(coll->team->context);

    if (setup->deadline == 0) {
        setup->deadline = now + (has_alternative(coll) ? WIREUP_TIMEOUT_SHORT : WIREUP_TIMEOUT);
    }
    if (status != WN_OK) {
        return wn_explain(&coll->cause, status, "a message was lost");
    }
    if (attr.unconnected_rank < 0) {
        return connect_check_sharing(coll, &attr);
    }
    if (now < setup->deadline) {
        return WN_IN_PROGRESS;
    }
    wn_cause_set(&coll->cause, "rank %d on %s cannot reach us over %s", attr.unconnected_rank,
                 setup->places[attr.unconnected_rank].host,
                 kind_of(coll) == WN_TRANSPORT_UCX ? "UCX: check UCX_NET_DEVICES and UCX_TLS"
                                                   : "the MPI");
    wn_context_fail_transport(coll->team->context, kind_of(coll), &coll->cause);
    return WN_ERR_NETWORK;
}

void wn_setup_give_up_on_ucx(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;

    team->link = (wn_link_t){.transport = WN_TRANSPORT_MPI};
    if (coll->votes.objector == team->params.rank) {
        wn_info("doing without UCX: %s", coll->cause.text);
        wn_cause_set(&team->link.reason, "UCX has failed: %s", coll->cause.text);
    } else {
        wn_cause_set(&team->link.reason, "UCX has failed on rank %d", coll->votes.objector);
    }
    if (team->hosts > 1) {
        wn_context_note_link(team->context, &team->link);
    }
}

static void connect_finish(wn_coll_t *coll)
{
    wn_channel_t **channel = &coll->setup.channels[kind_of(coll)];
    wn_team_t *team = coll->team;

    if (coll->votes.objector == WN_NO_RANK) {
        if (team->channel == NULL) {
            team->channel = *channel;
            team->link.transport = kind_of(coll);
        }
        return;
    }
    if (*channel != NULL) {
        (*channel)->ops->destroy(*channel);
        *channel = NULL;
    }
    if (has_alternative(coll)) {
        wn_setup_give_up_on_ucx(coll);
    } else if (team->channel == NULL) {
        coll->setup.objector = coll->votes.objector;
    }
}

static bool connect_is_needed(const wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;

    return coll->setup.objector == WN_NO_RANK && coll->setup.tries[kind_of(coll)] &&
           (team->channel == NULL || (team->hosts > 1 && team->link.picoseconds_per_byte == 0));
}

static wn_status_t connect_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {NULL, connect_check_limits},  {NULL, connect_open},
        {NULL, connect_fill_table},    {connect_gather_addresses, connect_to_peers},
        {NULL, connect_await_wireups},
    };
    wn_status_t status = wn_steps_progress(coll, steps, WN_COUNT_OF(steps));

    if (status == WN_OK) {
        connect_finish(coll);
    }
    return status;
}

static void connect_cleanup(wn_coll_t *coll)
{
    free(coll->setup.addresses);
    coll->setup.addresses = NULL;
}

const wn_phase_t wn_phase_connect_ucx = {.name = "connect over UCX",
                                         .is_needed = connect_is_needed,
                                         .progress = connect_progress,
                                         .cleanup = connect_cleanup};

const wn_phase_t wn_phase_connect_mpi = {.name = "connect over the MPI",
                                         .is_needed = connect_is_needed,
                                         .progress = connect_progress,
                                         .cleanup = connect_cleanup};
