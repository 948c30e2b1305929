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
    wn_aid_state_t *aid;
    wn_collect_t collect;
    size_t card_size; /* ours, and after the first vote the largest */
    uint8_t *request; /* on rank 0 */
    size_t request_size;
    seats_t *seats;
} attach_t;

void wn_aid_detach(wn_aid_state_t *aid)
{
    for (size_t i = 0; aid->sessions != NULL && i < aid->settings->aggregators.count; i++) {
        wn_session_close(&aid->sessions[i]);
    }
    free(aid->sessions);
    aid->sessions = NULL;
    wn_remote_close(&aid->remote);
    aid->attached = 0;
}

/* Warns the first time; a retry that fails again is no news. */
static wn_log_level_t attach_news(wn_aid_state_t *aid, size_t bit)
{
    bool is_known = aid->warned >> bit & 1;

    aid->warned |= UINT32_C(1) << bit;
    return is_known ? WN_LOG_INFO : WN_LOG_WARN;
}

/* Whether the last step went well on all ranks. If not, the lowest that failed says why. */
static bool attach_vote(attach_t *attach, wn_status_t status)
{
    int64_t ballot[] = {0, (int64_t)attach->card_size};
    int culprit = wn_collect_vote(&attach->collect, status == WN_OK, ballot, WN_COUNT_OF(ballot));

    if (culprit == attach->comm->rank) {
        wn_log(attach_news(attach->aid, WN_ENDPOINTS_MAX), "going on without aggregators: %s",
               attach->collect.cause.text);
    }
    attach->card_size = ballot[1];
    return culprit < 0;
}

static wn_status_t attach_open(attach_t *attach)
{
    wn_aid_state_t *aid = attach->aid;
    wn_status_t status = wn_remote_open(&aid->remote, (wn_net_options_t){.settings = aid->settings},
                                        &attach->collect.cause);

    attach->card_size = aid->remote.card_size;
    return status;
}

static wn_status_t attach_allocate(attach_t *attach)
{
    wn_aid_state_t *aid = attach->aid;
    size_t named = aid->settings->aggregators.count;

    attach->request_size =
        wn_charter_cards_offset(&aid->plan) + attach->comm->ranks * attach->card_size;
    if (attach->comm->rank == 0) {
        attach->request = malloc(attach->request_size);
        aid->sessions = calloc(named, sizeof *aid->sessions);
    }
    for (size_t i = 0; aid->sessions != NULL && i < named; i++) {
        aid->sessions[i].socket = -1;
    }
    attach->seats = calloc(1, sizeof *attach->seats);
    return attach->seats == NULL ||
                   (attach->comm->rank == 0 && (attach->request == NULL || aid->sessions == NULL))
               ? wn_fail(&attach->collect.cause, WN_ERR_NO_MEMORY, "out of memory")
               : WN_OK;
}

static void attach_ask(attach_t *attach)
{
    wn_aid_state_t *aid = attach->aid;
    const wn_endpoints_t *named = &aid->settings->aggregators;

    wn_charter_write(attach->request, &aid->plan, aid->attached_at, attach->card_size);
    wn_sessions_open(aid->sessions, aid->settings, attach->request, attach->request_size);
    for (size_t i = 0; i < named->count; i++) {
        const wn_session_t *session = &aid->sessions[i];
        seat_t *seat = &attach->seats->seat[attach->seats->count];

        if (session->socket < 0) {
            wn_log(attach_news(aid, i), "going on without the aggregator at %s: %s",
                   wn_endpoint_text(&named->endpoint[i]).text, session->cause.text);
            continue;
        }
        seat->index = i;
        seat->card_size = WN_MIN(session->reply_size, sizeof seat->card);
        memcpy(seat->card, session->reply, seat->card_size);
        attach->seats->count++;
        aid->warned &= ~(UINT32_C(1) << i);
    }
}

static wn_status_t attach_join(attach_t *attach)
{
    wn_aid_state_t *aid = attach->aid;
    bool is_first = attach->comm->rank == 0;
    uint8_t *cards = is_first ? attach->request + wn_charter_cards_offset(&aid->plan) : NULL;

    wn_status_t status =
        wn_collect_at_first(&attach->collect, aid->remote.card, cards, attach->card_size);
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
static void attach_await_greetings(const attach_t *attach)
{
    const wn_aid_state_t *aid = attach->aid;
    uint64_t deadline = wn_now() + aid->settings->aggregator_timeout * WN_SECOND;
    wn_wait_t wait = wn_wait_begin(attach->comm->is_crowded);

    while (wn_channel_count_greetings(aid->remote.channel) < attach->seats->count &&
           wn_net_progress(aid->remote.net) == WN_OK && wn_wait_idle(&wait) < deadline) {
    }
    wn_wait_end(&wait);
}

static wn_status_t attach_connect(attach_t *attach)
{
    wn_aid_state_t *aid = attach->aid;

    attach_await_greetings(attach);

    wn_status_t status =
        wn_explain(&attach->collect.cause, wn_net_progress(aid->remote.net), "connecting");
    for (size_t i = 0; i < attach->seats->count && status == WN_OK; i++) {
        const seat_t *seat = &attach->seats->seat[i];

        status = wn_remote_connect(&aid->remote, attach->comm->ranks + (int)i, seat->card,
                                   seat->card_size, &attach->collect.cause);
    }

    int silent = status == WN_OK ? wn_channel_find_silent(aid->remote.channel) : -1;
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
    wn_aid_state_t *aid = attach->aid;
    wn_schedule_t *schedule = calloc(1, sizeof *schedule);

    aid->plan.aggregators = attach->seats->count;

    wn_status_t status = schedule != NULL
                             ? wn_schedule_init(schedule, &aid->plan, attach->comm->rank)
                             : WN_ERR_NO_MEMORY;
    if (status == WN_OK) {
        status = wn_engine_reschedule(attach->comm->engine, schedule, aid->remote.channel);
    }

    wn_schedule_t *unused = status == WN_OK ? aid->schedule : schedule;
    aid->schedule = status == WN_OK ? schedule : aid->schedule;
    if (unused != NULL) {
        wn_schedule_cleanup(unused);
        free(unused);
    }
    return wn_explain(&attach->collect.cause, status, "making a plan");
}

void wn_aid_attach(wn_comm_t *comm)
{
    static wn_status_t (*const steps[])(attach_t *) = {attach_open, attach_allocate, attach_join,
                                                       attach_connect, attach_reschedule};
    attach_t attach = {.comm = comm, .aid = comm->aid, .collect.occasion = &comm->occasion};
    uint64_t start = wn_now();
    bool is_agreed = true;

    wn_aid_detach(attach.aid);
    attach.aid->attached_at = wn_engine_sequence(comm->engine);
    for (size_t i = 0; i < WN_COUNT_OF(steps) && is_agreed; i++) {
        is_agreed = attach_vote(&attach, steps[i](&attach));
    }
    attach.aid->attached = is_agreed ? attach.seats->count : 0;
    if (attach.aid->attached == 0) {
        wn_aid_detach(attach.aid);
    } else if (comm->rank == 0) {
        wn_info("summing with %zu aggregators", attach.aid->attached);
    }
    free(attach.seats);
    free(attach.request);
    wn_trace("asking the aggregators", start, wn_now(), "{sI}", "attached", attach.aid->attached);
}
