#include "agg/daemon/lane.h"

#include "agg/client/lane_request.h"
#include "agg/daemon/aggregator.h"
#include "net/mux/address.h"
#include "net/ucx/remote.h"

#include <stdlib.h>
#include <string.h>

/* For UCX's worker and its buffers, the chunk ring, and the routes. */
#define FIXED_MEMORY (12 * WN_MIB)

/* What a rank may have sent, what it may have been sent, and a packet being filled. */
#define RANK_MEMORY ((2 * WN_CREDITS_MAX + 1) * (64 * WN_KIB))

/* Packets each way, and a message of credits for each. */
#define RANK_TRANSFERS (4U * WN_CREDITS_MAX)

struct wn_lane {
    wn_lane_request_t parsed;
    wn_remote_t remote;
    wn_aggregator_t aggregator;
};

/* The id of the first rank's net is random, and only its own job knows it. */
static uint64_t request_net_key(const wn_lane_request_t *parsed)
{
    wn_address_t address;

    return wn_address_read(&address, parsed->addresses, parsed->address_size)
               ? address.mux.process_id
               : 0;
}

wn_status_t wn_lane_estimate(const void *request, size_t size, wn_lane_cost_t *cost,
                             wn_cause_t *cause)
{
    wn_lane_request_t parsed;
    wn_status_t status = wn_lane_request_read(&parsed, request, size, cause);

    if (status == WN_OK) {
        cost->ranks = parsed.plan.ranks;
        cost->memory = FIXED_MEMORY + cost->ranks * RANK_MEMORY;
        cost->net_key = request_net_key(&parsed);
        wn_plan_cleanup(&parsed.plan);
    }
    return status;
}

static const wn_codec_t *choose_codec(const wn_settings_t *settings)
{
    const wn_codec_t *named = wn_codec_named(settings->kernels);

    return named != NULL ? named : wn_codec_at(0);
}

static wn_status_t lane_start(wn_lane_t *lane, wn_net_options_t options, wn_cause_t *cause)
{
    wn_lane_request_t *parsed = &lane->parsed;
    uint64_t key = request_net_key(parsed);

    options.can_sleep = true;
    wn_remote_find(&lane->remote, key);

    wn_status_t status = wn_remote_open(&lane->remote, options, WN_LANE_ADDRESS_MAX, cause);
    for (int rank = 0; rank < parsed->plan.ranks && status == WN_OK; rank++) {
        size_t size = parsed->address_size;
        wn_contact_t contact = {rank, parsed->addresses + rank * size, size, false};

        status = lane->remote.channel->ops->connect(lane->remote.channel, &contact, cause);
    }
    if (status != WN_OK) {
        return status;
    }
    if (key != 0) {
        wn_remote_share(&lane->remote, key);
    }
    status = wn_aggregator_init(&lane->aggregator, &parsed->plan, parsed->sequence,
                                choose_codec(options.settings), lane->remote.channel);
    return status == WN_OK ? WN_OK : wn_fail(cause, status, "%s", wn_status_string(status));
}

wn_status_t wn_lane_open(const void *request, size_t size, const wn_net_options_t *options,
                         wn_lane_t **lane_p, wn_cause_t *cause)
{
    wn_lane_t *lane = calloc(1, sizeof *lane);

    if (lane == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }

    wn_status_t status = wn_lane_request_read(&lane->parsed, request, size, cause);
    if (status == WN_OK) {
        status = lane_start(
            lane, (wn_net_options_t){.settings = options->settings, .device = options->device},
            cause);
    }
    if (status != WN_OK) {
        wn_lane_close(lane);
        return status;
    }
    lane->parsed.addresses = NULL;
    *lane_p = lane;
    return WN_OK;
}

void wn_lane_close(wn_lane_t *lane)
{
    wn_aggregator_cleanup(&lane->aggregator);
    wn_remote_close(&lane->remote);
    wn_plan_cleanup(&lane->parsed.plan);
    free(lane);
}

const void *wn_lane_reply(const wn_lane_t *lane, size_t *size)
{
    return lane->remote.channel->ops->address(lane->remote.channel, size);
}

static wn_status_t lane_progress(wn_lane_t *lane, bool may_add)
{
    /* Credits bound these too, unless a rank returns them for what it has not read. */
    if (wn_remote_count_transfers(&lane->remote) > lane->parsed.plan.ranks * RANK_TRANSFERS) {
        wn_error("a job does not read the sums that it acknowledges");
        return WN_ERR_PROTOCOL;
    }
    return wn_aggregator_progress(&lane->aggregator, may_add);
}

/* The ranks notice at once that a connection has ended, but not that one lane of it has. */
wn_status_t wn_lane_progress(wn_lane_t *lane, bool may_add)
{
    wn_status_t status = lane_progress(lane, may_add);

    if (status != WN_OK) {
        wn_remote_fail(&lane->remote);
    }
    return status;
}

wn_lane_state_t wn_lane_state(wn_lane_t *lane)
{
    const wn_aggregator_t *aggregator = &lane->aggregator;

    return (wn_lane_state_t){.is_calling = aggregator->is_calling,
                             .is_flushed = wn_remote_count_transfers(&lane->remote) == 0,
                             .calls = aggregator->calls,
                             .reduced = aggregator->reduced,
                             .steps = aggregator->workspace.activity,
                             .bytes_received = aggregator->proto.rx.bytes_received,
                             .bytes_sent = aggregator->proto.tx.bytes_sent};
}

bool wn_lane_has_news(const wn_lane_t *lane)
{
    return wn_remote_has_news(&lane->remote);
}

bool wn_lane_arm(wn_lane_t *lane)
{
    return wn_remote_arm(&lane->remote);
}

int wn_lane_descriptor(const wn_lane_t *lane)
{
    return wn_remote_descriptor(&lane->remote);
}
