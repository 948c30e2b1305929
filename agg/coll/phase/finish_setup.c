/* The end of set-up, which fits the team to its channel, and tells the user how it went. */
#include "agg/coll/phase/phases.h"
#include "agg/core/exchange.h"

#include <stdlib.h>

static void report_failure(const wn_coll_t *coll)
{
    switch ((wn_fallback_t)wn_coll_settings(coll)->fallback) {
    case WN_FALLBACK_WARN:
        wn_warn("passing the sums of a communicator of %d ranks to %s: %s",
                coll->team->params.ranks, coll->team->context->params.other_library,
                coll->cause.text);
        break;
    case WN_FALLBACK_SILENT:
        wn_debug("falling back: %s", coll->cause.text);
        break;
    case WN_FALLBACK_ERROR:
        wn_error("cannot offload, and WINNOW_FALLBACK=error: %s", coll->cause.text);
        break;
    }
}

static bool fall_back_is_needed(const wn_coll_t *coll)
{
    return coll->setup.objector != WN_NO_RANK;
}

/* Only the objector knows the cause. The others wait in one more vote until it has printed that,
 * because the first of them to raise a fatal error would end the job. */
static wn_status_t fall_back_progress(wn_coll_t *coll)
{
    if (coll->step++ > 0) {
        return WN_ERR_PEER;
    }
    if (coll->setup.objector == coll->team->params.rank) {
        report_failure(coll);
    }
    return wn_exchange_vote(coll, wn_ballot(0));
}

const wn_phase_t wn_phase_fall_back = {
    .name = "fall back", .is_needed = fall_back_is_needed, .progress = fall_back_progress};

static void report_success(const wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;
    const wn_schedule_t *schedule = &team->schedule;
    wn_channel_attr_t attr = team->channel->ops->query(team->channel);
    const char *name = team->context->transports[team->link.transport].transport->name;

    wn_info("ready: ranks %d, hosts %d, tiers %u, kernels %s, sharing memory with %u%s; "
            "transport %s (%s), as %s; streams %u, round trip %.3g ms; plan %s; algorithm %s",
            team->params.ranks, team->hosts, schedule->tiers, team->context->params.codec->name,
            attr.shared_ranks, team->is_crowded ? ", crowded" : "", name,
            attr.devices[0] != '\0' ? attr.devices : "no peers", team->link.reason.text,
            attr.streams, (double)team->round_trip / WN_MILLISECOND,
            coll->setup.has_plan_file ? wn_coll_settings(coll)->plan : "default",
            wn_route_table_algorithm(&schedule->tables[schedule->table_count - 1]));
}

/* Only a network that bypasses the kernel answers this soon. Over tcp, large messages were measured
 * to be slower than packets that stay in the cache. */
#define ZERO_COPY_ROUND_TRIP_MAX (8 * WN_MICROSECOND)

static void use_channel(wn_coll_t *coll)
{
    const wn_settings_t *settings = wn_coll_settings(coll);
    wn_team_t *team = coll->team;
    wn_channel_attr_t attr = team->channel->ops->query(team->channel);

    if (settings->streams != 0) {
        team->channel->ops->set_streams(team->channel, settings->streams);
    }
    team->proto.peers.channel = team->channel;
    team->sends_from_gpu = settings->gpudirect != WN_GPUDIRECT_OFF && attr.takes_gpu_memory &&
                           (attr.is_rdma || settings->gpudirect == WN_GPUDIRECT_ON) &&
                           team->hosts > 1 && team->ipc.reduce.members <= 1;
    team->allows_zero_copy =
        team->params.ranks == 2 && team->hosts == 2 && team->round_trip < ZERO_COPY_ROUND_TRIP_MAX;

    /* UCX is loaded without its registration cache, so it would register each run anew. */
    team->proto.peers.needs_staging = attr.is_rdma;
    wn_peers_cover_round_trip(&team->proto.peers, team->round_trip);
    wn_context_note_use(team->context, &team->link, attr.devices);
}

static wn_status_t finish_setup_progress(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;

    team->failure = coll->error;
    team->is_ready = coll->error == WN_OK;
    if (team->is_ready) {
        use_channel(coll);
    }
    if (team->is_ready && wn_coll_is_first_rank(coll)) {
        report_success(coll);
    }
    /* If an out-of-band exchange has failed, no further vote is possible, so every rank speaks. */
    if (coll->error != WN_OK && coll->error != WN_ERR_PEER && coll->error != WN_ERR_TIMEOUT) {
        report_failure(coll);
    }
    for (int i = 0; i < WN_TRANSPORT_COUNT; i++) {
        wn_channel_t *channel = coll->setup.channels[i];

        if (channel != NULL && channel != team->channel) {
            channel->ops->destroy(channel);
        }
    }
    free(coll->setup.host_of);
    free(coll->setup.places);
    return WN_OK;
}

const wn_phase_t wn_phase_finish_setup = {
    .name = "finish", .progress = finish_setup_progress, .is_final = true};
