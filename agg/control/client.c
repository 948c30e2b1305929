#include "agg/control/client.h"

#include "agg/control/dial.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void ask_all(const wn_settings_t *settings, wn_frame_t *question,
                    wn_answer_handler_t *handler, void *context)
{
    wn_errand_t errand = {
        .token_file = settings->token_file,
        .timeout = settings->aggregator_timeout,
        .question = question,
        .handler = handler,
        .context = context,
    };

    wn_dial(&settings->aggregators, &errand);
}

static void session_settle(void *sessions, size_t index, const wn_frame_t *grant, int socket,
                           const wn_cause_t *cause)
{
    wn_session_t *session = (wn_session_t *)sessions + index;

    session->socket = socket;
    if (grant == NULL) {
        session->cause = *cause;
        session->reply_size = 0;
        return;
    }
    session->cause.text[0] = '\0';
    session->reply_size = grant->cargo_size;
    memcpy(session->reply, grant->cargo, grant->cargo_size);
}

void wn_sessions_open(wn_session_t *sessions, const wn_settings_t *settings, const void *request,
                      size_t request_size)
{
    wn_frame_t join = {.kind = WN_FRAME_JOIN, .cargo = request, .cargo_size = request_size};
    wn_cause_t cause;

    if (request_size > WN_REQUEST_MAX) {
        wn_cause_set(&cause, "the job takes %zu bytes to describe, and an aggregator accepts %d",
                     request_size, WN_REQUEST_MAX);
        for (size_t i = 0; i < settings->aggregators.count; i++) {
            session_settle(sessions, i, NULL, -1, &cause);
        }
        return;
    }
    snprintf(join.join.name, sizeof join.join.name, "%s",
             settings->job_name[0] != '\0' ? settings->job_name : program_invocation_short_name);
    join.join.work = settings->job_work;
    ask_all(settings, &join, session_settle, sessions);
}

void wn_session_close(wn_session_t *session)
{
    if (session->socket < 0) {
        return;
    }
    /* A forked child, such as a data loader, would otherwise keep the lane. */
    shutdown(session->socket, SHUT_RDWR);
    close(session->socket);
    session->socket = -1;
}

typedef struct {
    wn_census_handler_t *handler;
    void *context;
} hearer_t;

static void census_deliver(void *context, size_t index, const wn_frame_t *answer, int socket,
                           const wn_cause_t *cause)
{
    const hearer_t *hearer = context;

    if (answer != NULL) {
        close(socket);
    }
    hearer->handler(hearer->context, index, answer != NULL ? &answer->census : NULL, cause);
}

void wn_census_ask(const wn_settings_t *settings, wn_census_handler_t *handler, void *context)
{
    wn_frame_t query = {.kind = WN_FRAME_QUERY};

    ask_all(settings, &query, census_deliver, &(hearer_t){handler, context});
}
