#include "agg/daemon/visit.h"

static uint64_t handshake_deadline(void)
{
    return wn_now() + WN_HANDSHAKE_SECONDS * WN_SECOND;
}

void wn_visit_begin(wn_visit_t *visit, wn_desk_t *desk, int socket, const wn_sockaddr_t *address)
{
    *visit = (wn_visit_t){
        .phase = WN_VISIT_STRANGER,
        .desk = desk,
        .address = *address,
        .deadline = handshake_deadline(),
    };
    wn_conn_init(&visit->conn, socket, WN_PARTY_DAEMON, desk->token);
    wn_sockaddr_format(address, visit->peer);
    desk->connections++;
}

void wn_visit_end(wn_visit_t *visit)
{
    if (visit->phase == WN_VISIT_OVER) {
        return;
    }
    if (visit->tenant != NULL) {
        wn_roster_abandon(visit->desk->roster, visit->tenant);
        visit->tenant = NULL;
    }
    wn_conn_cleanup(&visit->conn);
    visit->desk->connections--;
    visit->phase = WN_VISIT_OVER;
}

/* Sends @frame, and enters @phase. */
static void visit_say(wn_visit_t *visit, wn_frame_t *frame, wn_visit_phase_t phase)
{
    wn_cause_t cause;

    visit->phase = phase;
    if (wn_conn_send(&visit->conn, frame, &cause) != WN_OK ||
        (phase == WN_VISIT_LEAVING && !wn_conn_is_sending(&visit->conn))) {
        wn_visit_end(visit);
    }
}

void wn_visit_challenge(wn_visit_t *visit)
{
    visit_say(visit, &(wn_frame_t){.kind = WN_FRAME_CHALLENGE}, WN_VISIT_STRANGER);
}

void wn_visit_refuse(wn_visit_t *visit, wn_refusal_t refusal, const wn_cause_t *cause)
{
    bool is_stranger = visit->phase == WN_VISIT_STRANGER;
    wn_frame_t frame = {.kind = is_stranger ? WN_FRAME_REFUSAL : WN_FRAME_DENIAL, .cause = *cause};
    uint64_t count = ++visit->desk->refusals[refusal];

    /* Strangers must not be able to fill the log. */
    wn_log(!is_stranger || (count & (count - 1)) == 0 ? WN_LOG_WARN : WN_LOG_DEBUG,
           "refused %s: %s", visit->peer, cause->text);
    if (!wn_conn_is_sending(&visit->conn)) {
        visit_say(visit, &frame, WN_VISIT_LEAVING);
    }
    wn_visit_end(visit);
}

static void answer_query(wn_visit_t *visit)
{
    wn_frame_t frame = {.kind = WN_FRAME_CENSUS};

    wn_roster_take_census(visit->desk->roster, &frame.census);
    frame.census.connections = visit->desk->connections;
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        frame.census.refusals[i] = visit->desk->refusals[i];
    }
    visit->deadline = handshake_deadline();
    visit_say(visit, &frame, WN_VISIT_LEAVING);
}

static void answer_join(wn_visit_t *visit, const wn_frame_t *join)
{
    wn_refusal_t refusal;
    wn_cause_t cause;

    visit->tenant = wn_roster_admit(visit->desk->roster, join, visit->peer, &refusal, &cause);
    if (visit->tenant == NULL) {
        wn_visit_refuse(visit, refusal, &cause);
        return;
    }
    wn_conn_discard(&visit->conn);
    visit->phase = WN_VISIT_ADMITTED;
    visit->deadline = WN_NEVER;
}

static void visit_answer(wn_visit_t *visit, const wn_frame_t *frame)
{
    if (frame->kind == WN_FRAME_RESPONSE) {
        visit_say(visit, &(wn_frame_t){.kind = WN_FRAME_WELCOME}, WN_VISIT_ASKING);
    } else if (frame->kind == WN_FRAME_QUERY) {
        answer_query(visit);
    } else {
        answer_join(visit, frame);
    }
}

static unsigned expected_kinds(const wn_visit_t *visit)
{
    switch (visit->phase) {
    case WN_VISIT_STRANGER:
        return WN_FRAME_BIT(WN_FRAME_RESPONSE);
    case WN_VISIT_ASKING:
        return WN_FRAME_BIT(WN_FRAME_JOIN) | WN_FRAME_BIT(WN_FRAME_QUERY);
    default:
        return 0;
    }
}

void wn_visit_serve(wn_visit_t *visit)
{
    wn_frame_t frame;
    wn_cause_t cause;

    if (visit->phase == WN_VISIT_LEAVING) {
        if (wn_conn_flush(&visit->conn, &cause) != WN_IN_PROGRESS) {
            wn_visit_end(visit);
        }
        return;
    }
    switch (wn_conn_receive(&visit->conn, expected_kinds(visit), &frame, &cause)) {
    case WN_IN_PROGRESS:
        break;
    case WN_OK:
        visit_answer(visit, &frame);
        break;
    case WN_ERR_PROTOCOL:
        wn_visit_refuse(visit, WN_REFUSED_FRAME, &cause);
        break;
    case WN_ERR_INVALID:
        wn_visit_refuse(visit, WN_REFUSED_TOKEN, &cause);
        break;
    default:
        wn_debug("%s has left: %s", visit->peer, cause.text);
        wn_visit_end(visit);
    }
}

static void follow_tenant(wn_visit_t *visit)
{
    const wn_tenant_t *tenant = visit->tenant;
    wn_tenancy_t stage = wn_roster_stage(visit->desk->roster, tenant);

    if (stage == WN_TENANT_CLOSED && visit->phase == WN_VISIT_ADMITTED) {
        wn_visit_refuse(visit, WN_REFUSED_LANE, &tenant->cause);
    } else if (stage == WN_TENANT_CLOSED) {
        wn_visit_end(visit);
    } else if (stage == WN_TENANT_RUNNING && visit->phase == WN_VISIT_ADMITTED) {
        wn_frame_t grant = {WN_FRAME_GRANT, .cargo = tenant->reply,
                            .cargo_size = tenant->reply_size};

        visit_say(visit, &grant, WN_VISIT_STAYING);
    }
}

void wn_visit_review(wn_visit_t *visit, uint64_t now)
{
    wn_cause_t cause;

    if (visit->tenant != NULL) {
        follow_tenant(visit);
    } else if (visit->phase != WN_VISIT_OVER && now >= visit->deadline) {
        wn_cause_set(&cause, "the handshake took over %d s", WN_HANDSHAKE_SECONDS);
        wn_visit_refuse(visit, WN_REFUSED_TIMEOUT, &cause);
    }
}
