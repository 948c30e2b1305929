#include "pmpi/aid/attach.h"

#include "base/trace.h"
#include "pmpi/collect.h"
#include "pmpi/wait.h"

#include <stdlib.h>
#include <string.h>

/* An aggregator that has taken us on. */
typedef struct {
    uint32_t index; /* in the settings */
    uint32_t card_size;
    uint8_t card[WN_CARD_MAX];
} seat_t;

typedef struct {
    uint64_t count;
    seat_t seat[WN_ENDPOINTS_MAX];
} seats_t;

static_assert((int)WN_ENDPOINTS_MAX <= (int)WN_AGGREGATORS_MAX, "a seat for each");

typedef struct {
    wn_comm_t *comm;
    wn_client_state_t *agg;
    wn_collect_t collect;
    size_t card_size; /* ours, and after the first vote the largest */
    uint8_t *request; /* on rank 0 */
    size_t request_size;
    seats_t *seats;
} attach_t;

void wn_client_detach(wn_client_state_t *agg)
{
    for (size_t i = 0; agg->sessions != NULL && i < agg->settings->aggregators.count; i++) {
        wn_session_close(&agg->sessions[i]);
    }
    free(agg->sessions);
    agg->sessions = NULL;
    wn_remote_close(&agg->remote);
    agg->attached = 0;
}

/* Warns the first time; a retry that fails again is no news. */
static wn_log_level_t attach_news(wn_client_state_t *agg, size_t bit)
{
    bool is_known = agg->warned >> bit & 1;

    agg->warned |= UINT32_C(1) << bit;
    return is_known ? WN_LOG_INFO : WN_LOG_WARN;
}

/* Whether the last step went well on all ranks. If not, the lowest that failed says why. */
static bool attach_vote(attach_t *attach, wn_status_t status)
{
    int64_t ballot[] = {0, (int64_t)attach->card_size};
    int culprit = wn_collect_vote(&attach->collect, status == WN_OK, ballot, WN_COUNT_OF(ballot));

    if (culprit == attach->comm->rank) {
        wn_log(attach_news(attach->agg, WN_ENDPOINTS_MAX), "going on without aggregators: %s",
               attach->collect.cause.text);
    }
    attach->card_size = ballot[1];
    return culprit < 0;
}

static wn_status_t attach_open(attach_t *attach)
{
    wn_client_state_t *agg = attach->agg;
    wn_status_t status = wn_remote_open(&agg->remote, (wn_net_options_t){.settings = agg->settings},
                                        &attach->collect.cause);

    attach->card_size = agg->remote.card_size;
    return status;
}

static wn_status_t attach_allocate(attach_t *attach)
{
    wn_client_state_t *agg = attach->agg;
    size_t named = agg->settings->aggregators.count;

    attach->request_size =
        wn_lane_request_cards_offset(&agg->plan) + attach->comm->ranks * attach->card_size;
    if (attach->comm->rank == 0) {
        attach->request = malloc(attach->request_size);
        agg->sessions = calloc(named, sizeof *agg->sessions);
    }
    for (size_t i = 0; agg->sessions != NULL && i < named; i++) {
        agg->sessions[i].socket = -1;
    }
    attach->seats = calloc(1, sizeof *attach->seats);
    return attach->seats == NULL ||
                   (attach->comm->rank == 0 && (attach->request == NULL || agg->sessions == NULL))
               ? wn_fail(&attach->collect.cause, WN_ERR_NO_MEMORY, "out of memory")
               : WN_OK;
}

static void attach_ask(attach_t *attach)
{
    wn_client_state_t *agg = attach->agg;
    const wn_endpoints_t *named = &agg->settings->aggregators;

    wn_lane_request_write(attach->request, &agg->plan, agg->attached_at, attach->card_size);

    wn_sessions_request_t *pending;
    wn_wait_t wait = wn_wait_begin(attach->comm->is_crowded);
    if (wn_sessions_start(agg->sessions, agg->settings, attach->request, attach->request_size,
                          &pending) == WN_OK) {
        while (wn_sessions_test(pending) == WN_IN_PROGRESS) {
            wn_wait_idle(&wait);
        }
    }
    wn_wait_end(&wait);
    wn_sessions_finish(pending);
    for (size_t i = 0; i < named->count; i++) {
        const wn_session_t *session = &agg->sessions[i];
        seat_t *seat = &attach->seats->seat[attach->seats->count];

        if (session->socket < 0) {
            wn_log(attach_news(agg, i), "going on without the aggregator at %s: %s",
                   wn_endpoint_text(&named->endpoint[i]).text, session->cause.text);
            continue;
        }
        seat->index = i;
        seat->card_size = WN_MIN(session->reply_size, sizeof seat->card);
        memcpy(seat->card, session->reply, seat->card_size);
        attach->seats->count++;
        agg->warned &= ~(UINT32_C(1) << i);
    }
}

static wn_status_t attach_join(attach_t *attach)
{
    wn_client_state_t *agg = attach->agg;
    bool is_first = attach->comm->rank == 0;
    uint8_t *cards = is_first ? attach->request + wn_lane_request_cards_offset(&agg->plan) : NULL;

    wn_status_t status =
        wn_collect_at_first(&attach->collect, agg->remote.card, cards, attach->card_size);
    if (status == WN_OK && is_first) {
        attach_ask(attach);
    }
    if (status == WN_OK) {
        status = wn_collect_from_first(&attach->collect, attach->seats, sizeof *attach->seats);
    }
    return status;
}

/* UCX's reply to a new peer waits in a queue if its connection is still being made, or is gone; and
 * before 1.14, an assertion fails if the endpoint then fails or is closed. So only the aggregators
 * connect, and we answer over their connections. Nor does the net move before this, while an
 * aggregator may yet drop the lane. */
static void attach_await_wireups(const attach_t *attach)
{
    const wn_client_state_t *agg = attach->agg;
    uint64_t deadline = wn_now() + agg->settings->aggregator_timeout * WN_SECOND;
    wn_wait_t wait = wn_wait_begin(attach->comm->is_crowded);

    while (wn_channel_count_wireups(agg->remote.channel) < attach->seats->count &&
           wn_net_progress(agg->remote.net) == WN_OK && wn_wait_idle(&wait) < deadline) {
    }
    wn_wait_end(&wait);
}

static wn_status_t attach_connect(attach_t *attach)
{
    wn_client_state_t *agg = attach->agg;

    attach_await_wireups(attach);

    wn_status_t status =
        wn_explain(&attach->collect.cause, wn_net_progress(agg->remote.net), "connecting");
    for (size_t i = 0; i < attach->seats->count && status == WN_OK; i++) {
        const seat_t *seat = &attach->seats->seat[i];

        status = wn_remote_connect(&agg->remote, attach->comm->ranks + (int)i, seat->card,
                                   seat->card_size, &attach->collect.cause);
    }

    int silent = status == WN_OK ? wn_channel_find_silent(agg->remote.channel) : -1;
    if (silent < 0) {
        return status;
    }

    size_t index = attach->seats->seat[silent - attach->comm->ranks].index;
    return wn_fail(&attach->collect.cause, WN_ERR_NETWORK,
                   "aggregator %zu of WINNOW_AGGREGATORS cannot reach us over UCX: check "
                   "UCX_NET_DEVICES and UCX_TLS on both sides, and any firewall",
                   index + 1);
}

static wn_status_t attach_reschedule(attach_t *attach)
{
    wn_client_state_t *agg = attach->agg;
    wn_schedule_t *schedule = calloc(1, sizeof *schedule);

    agg->plan.aggregators = attach->seats->count;

    wn_status_t status = schedule != NULL
                             ? wn_schedule_init(schedule, &agg->plan, attach->comm->rank)
                             : WN_ERR_NO_MEMORY;
    if (status == WN_OK) {
        status = wn_engine_reschedule(attach->comm->engine, schedule, agg->remote.channel);
    }

    wn_schedule_t *unused = status == WN_OK ? agg->schedule : schedule;
    agg->schedule = status == WN_OK ? schedule : agg->schedule;
    if (unused != NULL) {
        wn_schedule_cleanup(unused);
        free(unused);
    }
    return wn_explain(&attach->collect.cause, status, "making a plan");
}

void wn_client_attach(wn_comm_t *comm)
{
    static wn_status_t (*const steps[])(attach_t *) = {attach_open, attach_allocate, attach_join,
                                                       attach_connect, attach_reschedule};
    attach_t attach = {.comm = comm, .agg = comm->agg, .collect.occasion = &comm->occasion};
    uint64_t start = wn_now();
    bool is_agreed = true;

    wn_client_detach(attach.agg);
    attach.agg->attached_at = wn_engine_sequence(comm->engine);
    for (size_t i = 0; i < WN_COUNT_OF(steps) && is_agreed; i++) {
        is_agreed = attach_vote(&attach, steps[i](&attach));
    }
    attach.agg->attached = is_agreed ? attach.seats->count : 0;
    if (attach.agg->attached == 0) {
        wn_client_detach(attach.agg);
    } else if (comm->rank == 0) {
        wn_info("summing with %zu aggregators", attach.agg->attached);
    }
    free(attach.seats);
    free(attach.request);
    wn_trace("asking the aggregators", start, wn_now(), "{sI}", "attached", attach.agg->attached);
}
