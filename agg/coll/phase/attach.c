/* Asks the aggregators for lanes, and changes to a schedule that uses those that are granted, if
 * all ranks can reach them. Whatever fails, the ranks end with the same aggregators, perhaps none,
 * and the sum goes on. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"
#include "base/trace.h"

#include <stdlib.h>

/* Votes with the aggregators that we know to be absent, and with 1 if we have no net to share. */
static wn_status_t attach_recall(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_connector_t *connector = team->client.connector;

    coll->ballot.flags =
        wn_absences_list(&team->context->absent_aggregators, wn_context_now(team->context));
    coll->ballot.value = !connector->ops->find(connector, team->group);
    return WN_OK;
}

/* Puts the size of our address in the ballot. The next step reads the maximum. */
static wn_status_t attach_open(wn_coll_t *coll)
{
    wn_connector_t *connector = coll->team->client.connector;
    wn_attach_state_t *attach = &coll->attach;
    size_t size;

    attach->asked = ~coll->votes.flags & ((UINT32_C(1) << connector->named) - 1);
    if (attach->asked == 0) {
        return wn_fail(&coll->cause, WN_ERR_AGGREGATOR, "all were silent a moment ago");
    }

    wn_status_t status =
        connector->ops->open(connector, coll->votes.value == 0, &attach->channel, &coll->cause);
    if (status == WN_OK) {
        attach->channel->ops->address(attach->channel, &size);
        coll->ballot.value = size;
    }
    return status;
}

static uint8_t *attach_addresses(const wn_coll_t *coll)
{
    return coll->attach.request + wn_lane_request_addresses_offset(&coll->team->plan);
}

/* The redo table is allocated now, so that recovering from a loss needs no memory. */
static wn_status_t attach_write_request(wn_coll_t *coll)
{
    wn_attach_state_t *attach = &coll->attach;
    wn_team_t *team = coll->team;
    size_t size;

    attach->address_size = coll->votes.value;
    attach->request_size =
        wn_lane_request_addresses_offset(&team->plan) + team->params.ranks * attach->address_size;
    attach->request = calloc(1, attach->request_size);
    attach->grants = calloc(1, sizeof *attach->grants);
    if (team->redo_table == NULL) {
        team->redo_table = calloc(team->params.ranks, sizeof *team->redo_table);
    }
    if (attach->request == NULL || attach->grants == NULL || team->redo_table == NULL) {
        return wn_fail(&coll->cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    const void *address = attach->channel->ops->address(attach->channel, &size);
    team->client.last_announced = wn_proto_sequence(&team->proto);
    wn_lane_request_write(attach->request, &team->plan, team->client.last_announced,
                          attach->address_size);
    memcpy(attach_addresses(coll) + team->params.rank * attach->address_size, address, size);
    return WN_OK;
}

static wn_status_t attach_gather_addresses(wn_coll_t *coll)
{
    return wn_exchange_allgather(coll, attach_addresses(coll), coll->attach.address_size);
}

static wn_status_t attach_request_lanes(wn_coll_t *coll)
{
    wn_connector_t *connector = coll->team->client.connector;
    const wn_attach_state_t *attach = &coll->attach;

    if (!wn_coll_is_first_rank(coll)) {
        return WN_OK;
    }
    return connector->ops->request(connector, attach->request, attach->request_size, ~attach->asked,
                                   attach->grants, &coll->cause);
}

static wn_status_t attach_broadcast_grants(wn_coll_t *coll)
{
    return wn_exchange_broadcast(coll, coll->attach.grants, sizeof *coll->attach.grants);
}

static wn_status_t attach_connect(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_connector_t *connector = team->client.connector;
    const wn_attach_state_t *attach = &coll->attach;

    wn_status_t status =
        connector->ops->connect(connector, attach->grants, team->params.ranks, &coll->cause);
    if (status != WN_OK) {
        return status;
    }
    status = wn_team_reschedule(team, attach->grants->count, attach->channel);
    return wn_explain(&coll->cause, status, "making a plan");
}

/* A refusal that came at once costs little, and a daemon that is restarted should soon be found. So
 * only an attempt that had to wait is remembered. */
static void attach_note_absences(const wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    uint64_t now = wn_context_now(team->context);
    bool has_waited = now - coll->attach.began >= team->client.timeout / 2;
    uint32_t answered = 0;

    for (size_t i = 0; i < team->client.attached; i++) {
        answered |= UINT32_C(1) << coll->attach.grants->lane[i].index;
    }
    team->client.granted = answered;
    wn_absences_note(&team->context->absent_aggregators, has_waited ? coll->attach.asked : answered,
                     answered, team->client.timeout, now);
}

static void attach_finish(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_client_t *client = &team->client;

    if (coll->votes.objector == team->params.rank) {
        wn_log(client->has_warned || coll->attach.asked == 0 ? WN_LOG_INFO : WN_LOG_WARN,
               "going on without aggregators: %s", coll->cause.text);
        client->has_warned = true;
    }
    client->attached = coll->votes.objector == WN_NO_RANK ? coll->attach.grants->count : 0;
    attach_note_absences(coll);
    client->share = WN_AGG_SHARE_SPARSE;
    client->needs_attach = false;
    if (client->attached < client->connector->named) {
        wn_client_back_off(client, false, wn_context_now(team->context));
    }
    if (client->attached > 0 && wn_coll_is_first_rank(coll)) {
        wn_info("summing with %zu aggregators", client->attached);
    }
    wn_trace("asking the aggregators", coll->attach.started, wn_now(), "{si}", "attached",
             (int)client->attached);
}

static bool attach_is_needed(const wn_coll_t *coll)
{
    return coll->decision & WN_VOTE_ATTACH;
}

static wn_status_t attach_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {NULL, attach_recall},
        {NULL, attach_open},
        {NULL, attach_write_request},
        {attach_gather_addresses, attach_request_lanes},
        {attach_broadcast_grants, attach_connect},
    };

    if (coll->step == 0) {
        coll->attach =
            (wn_attach_state_t){.started = wn_now(), .began = wn_context_now(coll->team->context)};
        wn_client_detach(&coll->team->client, false);
    }

    wn_status_t status = wn_steps_progress(coll, steps, WN_COUNT_OF(steps));
    if (status == WN_OK) {
        attach_finish(coll);
    }
    return status;
}

/* Closing the connector also abandons a request that still points into our tables. */
static void attach_cleanup(wn_coll_t *coll)
{
    if (coll->team->client.attached == 0) {
        wn_client_detach(&coll->team->client, false);
    }
    free(coll->attach.grants);
    free(coll->attach.request);
}

const wn_phase_t wn_phase_attach = {.name = "attach",
                                    .is_needed = attach_is_needed,
                                    .progress = attach_progress,
                                    .cleanup = attach_cleanup};
