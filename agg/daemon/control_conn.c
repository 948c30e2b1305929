#include "agg/daemon/control_conn.h"

#include "base/assert.h"

static uint64_t handshake_deadline(void)
{
    return wn_now() + WN_HANDSHAKE_SECONDS * WN_SECOND;
}

void wn_control_conn_open(wn_control_conn_t *control, wn_control_shared_t *shared, int socket,
                          const wn_sockaddr_t *address)
{
    *control = (wn_control_conn_t){
        .phase = WN_CONTROL_WAIT_AUTH,
        .shared = shared,
        .address = *address,
        .deadline = handshake_deadline(),
    };
    wn_conn_init(&control->conn, socket, WN_PARTY_DAEMON, shared->token);
    wn_sockaddr_format(address, control->peer);
    shared->connections++;
}

void wn_control_conn_close(wn_control_conn_t *control)
{
    if (control->phase == WN_CONTROL_CLOSED) {
        return;
    }
    wn_assert(control->shared->connections > 0, "%s is open but not counted", control->peer);
    if (control->job != NULL) {
        wn_job_table_abandon(control->shared->table, control->job);
        control->job = NULL;
    }
    wn_conn_cleanup(&control->conn);
    control->shared->connections--;
    control->phase = WN_CONTROL_CLOSED;
}

/* Sends @frame, and enters @phase. */
static void control_send(wn_control_conn_t *control, wn_frame_t *frame,
                         wn_control_conn_phase_t phase)
{
    wn_cause_t cause;

    wn_assert(!wn_conn_is_sending(&control->conn), "a frame of kind %d to %s overtakes another",
              frame->kind, control->peer);
    control->phase = phase;
    if (wn_conn_send(&control->conn, frame, &cause) != WN_OK ||
        (phase == WN_CONTROL_FLUSH && !wn_conn_is_sending(&control->conn))) {
        wn_control_conn_close(control);
    }
}

void wn_control_conn_challenge(wn_control_conn_t *control)
{
    control_send(control, &(wn_frame_t){.kind = WN_FRAME_CHALLENGE}, WN_CONTROL_WAIT_AUTH);
}

void wn_control_conn_refuse(wn_control_conn_t *control, wn_refusal_t refusal,
                            const wn_cause_t *cause)
{
    bool is_unauthenticated = control->phase == WN_CONTROL_WAIT_AUTH;
    wn_frame_t frame = {.kind = is_unauthenticated ? WN_FRAME_REFUSAL : WN_FRAME_DENIAL,
                        .cause = *cause};
    uint64_t count = ++control->shared->refusals[refusal];

    /* Unauthenticated clients must not be able to fill the log, so their refusals are warnings only
     * when the count reaches a power of two. */
    wn_log(!is_unauthenticated || (count & (count - 1)) == 0 ? WN_LOG_WARN : WN_LOG_DEBUG,
           "refused %s: %s", control->peer, cause->text);
    if (!wn_conn_is_sending(&control->conn)) {
        control_send(control, &frame, WN_CONTROL_FLUSH);
    }
    wn_control_conn_close(control);
}

static void answer_query(wn_control_conn_t *control)
{
    wn_frame_t frame = {.kind = WN_FRAME_STATS};

    wn_job_table_get_stats(control->shared->table, &frame.stats);
    frame.stats.connections = control->shared->connections;
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        frame.stats.refusals[i] = control->shared->refusals[i];
    }
    control->deadline = handshake_deadline();
    control_send(control, &frame, WN_CONTROL_FLUSH);
}

static void answer_join(wn_control_conn_t *control, const wn_frame_t *join)
{
    wn_refusal_t refusal;
    wn_cause_t cause;

    control->job =
        wn_job_table_admit(control->shared->table, join, control->peer, &refusal, &cause);
    if (control->job == NULL) {
        wn_control_conn_refuse(control, refusal, &cause);
        return;
    }
    wn_conn_discard(&control->conn);
    control->phase = WN_CONTROL_WAIT_LANE;
    control->deadline = WN_NEVER;
}

static void control_answer(wn_control_conn_t *control, const wn_frame_t *frame)
{
    if (frame->kind == WN_FRAME_RESPONSE) {
        control_send(control, &(wn_frame_t){.kind = WN_FRAME_WELCOME}, WN_CONTROL_WAIT_REQUEST);
    } else if (frame->kind == WN_FRAME_QUERY) {
        answer_query(control);
    } else {
        answer_join(control, frame);
    }
}

static unsigned expected_kinds(const wn_control_conn_t *control)
{
    switch (control->phase) {
    case WN_CONTROL_WAIT_AUTH:
        return WN_FRAME_BIT(WN_FRAME_RESPONSE);
    case WN_CONTROL_WAIT_REQUEST:
        return WN_FRAME_BIT(WN_FRAME_JOIN) | WN_FRAME_BIT(WN_FRAME_QUERY);
    default:
        return 0;
    }
}

void wn_control_conn_progress(wn_control_conn_t *control)
{
    wn_frame_t frame;
    wn_cause_t cause;

    if (control->phase == WN_CONTROL_FLUSH) {
        if (wn_conn_flush(&control->conn, &cause) != WN_IN_PROGRESS) {
            wn_control_conn_close(control);
        }
        return;
    }
    switch (wn_conn_receive(&control->conn, expected_kinds(control), &frame, &cause)) {
    case WN_IN_PROGRESS:
        break;
    case WN_OK:
        control_answer(control, &frame);
        break;
    case WN_ERR_PROTOCOL:
        wn_control_conn_refuse(control, WN_REFUSED_FRAME, &cause);
        break;
    case WN_ERR_INVALID:
        wn_control_conn_refuse(control, WN_REFUSED_TOKEN, &cause);
        break;
    default:
        wn_debug("%s has left: %s", control->peer, cause.text);
        wn_control_conn_close(control);
    }
}

static void follow_job(wn_control_conn_t *control)
{
    const wn_daemon_job_t *job = control->job;
    wn_job_stage_t stage = wn_job_table_stage(control->shared->table, job);

    wn_assert(control->phase == WN_CONTROL_WAIT_LANE || control->phase == WN_CONTROL_HOLD_LANE,
              "%s has a job in phase %d", control->peer, control->phase);
    if (stage == WN_JOB_STAGE_CLOSED && control->phase == WN_CONTROL_WAIT_LANE) {
        wn_control_conn_refuse(control, WN_REFUSED_LANE, &job->cause);
    } else if (stage == WN_JOB_STAGE_CLOSED) {
        wn_control_conn_close(control);
    } else if (stage == WN_JOB_STAGE_RUNNING && control->phase == WN_CONTROL_WAIT_LANE) {
        wn_frame_t grant = {WN_FRAME_GRANT, .payload = job->reply, .payload_size = job->reply_size};

        control_send(control, &grant, WN_CONTROL_HOLD_LANE);
    }
}

void wn_control_conn_update(wn_control_conn_t *control, uint64_t now)
{
    wn_cause_t cause;

    if (control->job != NULL) {
        follow_job(control);
    } else if (control->phase != WN_CONTROL_CLOSED && now >= control->deadline) {
        wn_cause_set(&cause, "the handshake took over %d s", WN_HANDSHAKE_SECONDS);
        wn_control_conn_refuse(control, WN_REFUSED_TIMEOUT, &cause);
    }
}
