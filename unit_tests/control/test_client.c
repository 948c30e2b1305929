/* Tests the control client against mock daemons on loopback, some of which misbehave. */
#include "agg/control/client.h"
#include "agg/control/conn.h"
#include "agg/control/resolve.h"
#include "unit_tests/unit.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SECRET "0123456789abcdef"

typedef enum { GRANTS, DENIES, LACKS_TOKEN, HANGS_UP, IS_SILENT, IS_ABSENT, ROLE_COUNT } role_t;

typedef struct {
    role_t role;
    int listener;
    pthread_t thread;
    bool saw_join;
    bool saw_whole_request;
} mock_t;

static uint8_t request[WN_REQUEST_MAX];

static bool receive_frame(wn_conn_t *conn, wn_frame_t *frame)
{
    wn_cause_t cause;
    wn_status_t status;

    while ((status = wn_conn_receive(conn, WN_FRAME_ANY, frame, &cause)) == WN_IN_PROGRESS) {
        poll(&(struct pollfd){conn->socket, wn_conn_events(conn), 0}, 1, -1);
    }
    return status == WN_OK;
}

static void send_frame(wn_conn_t *conn, wn_frame_t *frame)
{
    wn_cause_t cause;

    wn_conn_send(conn, frame, &cause);
}

static void answer_join(mock_t *mock, wn_conn_t *conn, wn_frame_t *frame)
{
    mock->saw_whole_request = strcmp(frame->join.name, "test?job") == 0 && frame->join.work == 7 &&
                              frame->payload_size == sizeof request &&
                              memcmp(frame->payload, request, sizeof request) == 0;
    if (mock->role == GRANTS) {
        send_frame(conn,
                   &(wn_frame_t){WN_FRAME_GRANT, .payload = request, .payload_size = WN_REPLY_MAX});
    } else {
        send_frame(conn, &(wn_frame_t){WN_FRAME_DENIAL, .cause = {"no room"}});
    }
    receive_frame(conn, frame); /* until the client closes */
}

static void *mock_main(void *argument)
{
    mock_t *mock = argument;
    wn_token_t token = {strlen(SECRET), SECRET};
    wn_frame_t frame;
    wn_conn_t conn;

    token.bytes[0] += mock->role == LACKS_TOKEN;
    wn_conn_init(&conn, accept(mock->listener, NULL, NULL), WN_PARTY_DAEMON, &token);
    send_frame(&conn, &(wn_frame_t){.kind = WN_FRAME_CHALLENGE});
    receive_frame(&conn, &frame);
    send_frame(&conn, &(wn_frame_t){.kind = WN_FRAME_WELCOME});
    mock->saw_join = mock->role != HANGS_UP && receive_frame(&conn, &frame);
    if (mock->saw_join) {
        answer_join(mock, &conn, &frame);
    }
    wn_conn_cleanup(&conn);
    return NULL;
}

static void mock_start(mock_t *mock, role_t role, wn_endpoint_t *endpoint)
{
    wn_sockaddr_t address = {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    socklen_t size = sizeof address;

    *mock = (mock_t){.role = role, .listener = socket(AF_INET, SOCK_STREAM, 0)};
    ck_assert_int_eq(bind(mock->listener, &address.any, size), 0);
    ck_assert_int_eq(getsockname(mock->listener, &address.any, &size), 0);
    *endpoint = (wn_endpoint_t){"127.0.0.1", ntohs(address.v4.sin_port)};
    if (role != IS_ABSENT) {
        ck_assert_int_eq(listen(mock->listener, 1), 0);
    }
    if (role < IS_SILENT) {
        ck_assert_int_eq(pthread_create(&mock->thread, NULL, mock_main, mock), 0);
    }
}

static void write_token(wn_settings_t *settings)
{
    snprintf(settings->token_file, sizeof settings->token_file, "/tmp/winnow-token-XXXXXX");

    int file = mkstemp(settings->token_file);
    ck_assert_int_eq(write(file, SECRET, strlen(SECRET)), strlen(SECRET));
    close(file);
}

static void open_sessions(wn_session_t *sessions, const wn_settings_t *settings, size_t size)
{
    wn_sessions_request_t *pending;

    ck_assert_int_eq(wn_sessions_start(sessions, settings, request, size, 0, &pending), WN_OK);
    while (wn_sessions_test(pending) == WN_IN_PROGRESS) {
        poll(NULL, 0, 1);
    }
    ck_assert_int_eq(wn_sessions_test(pending), WN_OK);
    wn_sessions_finish(pending);
}

START_TEST(each_daemon_has_its_own_outcome)
{
    static const char *const causes[] = {"",           "refused: no room", "tokens differ",
                                         "connection", "within 3 s",       "cannot connect"};
    static wn_session_t sessions[ROLE_COUNT];
    wn_settings_t settings = {.aggregator_timeout = 3, .job_name = "test\njob", .job_work = 7};
    mock_t mocks[ROLE_COUNT];
    uint64_t seed = 1;
    wn_cause_t cause;

    ck_assert_int_eq(wn_auth_load(&cause), WN_OK);
    for (size_t i = 0; i < sizeof request; i++) {
        request[i] = unit_random(&seed);
    }
    for (role_t role = 0; role < ROLE_COUNT; role++) {
        mock_start(&mocks[role], role, &settings.aggregators.endpoint[role]);
    }
    settings.aggregators.count = ROLE_COUNT;
    write_token(&settings);
    open_sessions(sessions, &settings, sizeof request);
    unlink(settings.token_file);

    ck_assert_uint_eq(sessions[GRANTS].reply_size, WN_REPLY_MAX);
    ck_assert_mem_eq(sessions[GRANTS].reply, request, WN_REPLY_MAX);
    ck_assert_int_eq(fcntl(sessions[GRANTS].socket, F_GETFD), FD_CLOEXEC);
    for (role_t role = 0; role < ROLE_COUNT; role++) {
        const char *text = sessions[role].cause.text;

        ck_assert((sessions[role].socket >= 0) == (role == GRANTS));
        ck_assert_msg(strstr(text, causes[role]) != NULL, "role %d: %s", role, text);
        wn_session_close(&sessions[role]);
        if (role < IS_SILENT) {
            pthread_join(mocks[role].thread, NULL);
        }
        close(mocks[role].listener);
    }
    ck_assert(mocks[GRANTS].saw_whole_request);
    ck_assert(!mocks[LACKS_TOKEN].saw_join);
}
END_TEST

START_TEST(a_local_fault_is_every_sessions_cause)
{
    static wn_session_t sessions[2];
    wn_settings_t settings = {.aggregator_timeout = 1, .aggregators.count = 2};

    open_sessions(sessions, &settings, _i == 0 ? 1 : WN_REQUEST_MAX + 1);
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(sessions[i].socket, -1);
        ck_assert_ptr_nonnull(strstr(sessions[i].cause.text, _i == 0 ? "TOKEN_FILE" : "accepts"));
    }
}
END_TEST

START_TEST(an_open_attempt_neither_blocks_nor_outlives_its_request)
{
    static wn_session_t session;
    wn_settings_t settings = {.aggregator_timeout = 600, .aggregators.count = 1};
    wn_sessions_request_t *pending;
    mock_t mock;
    char byte;

    mock_start(&mock, IS_SILENT, &settings.aggregators.endpoint[0]);
    write_token(&settings);
    ck_assert_int_eq(wn_sessions_start(&session, &settings, request, 1, 0, &pending), WN_OK);
    unlink(settings.token_file);
    do {
        ck_assert_int_eq(wn_sessions_test(pending), WN_IN_PROGRESS);
    } while (poll(&(struct pollfd){mock.listener, POLLIN, 0}, 1, 1) == 0);

    int accepted = accept(mock.listener, NULL, NULL);
    wn_sessions_finish(pending);
    wn_sessions_finish(NULL);
    ck_assert_int_eq(session.socket, -1);
    ck_assert_int_eq(read(accepted, &byte, 1), 0);
    close(accepted);
    close(mock.listener);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("control client");
    TCase *tcase = unit_case(suite, "sessions");

    tcase_add_test(tcase, each_daemon_has_its_own_outcome);
    tcase_add_loop_test(tcase, a_local_fault_is_every_sessions_cause, 0, 2);
    tcase_add_test(tcase, an_open_attempt_neither_blocks_nor_outlives_its_request);
    return suite;
}
