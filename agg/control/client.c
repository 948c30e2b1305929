#include "agg/control/client.h"

#include "agg/control/rpc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct wn_sessions_request {
    wn_frame_t join;
    wn_rpc_t rpc;
};

static void ask_aggregators(wn_rpc_t *rpc, const wn_settings_t *settings, wn_frame_t *request,
                            uint32_t skipped, wn_rpc_handler_t *handler, void *context)
{
    wn_rpc_params_t params = {
        .daemons = &settings->aggregators,
        .skipped = skipped,
        .token_file = settings->token_file,
        .timeout = settings->aggregator_timeout,
        .request = request,
        .handler = handler,
        .context = context,
    };

    wn_rpc_start(rpc, &params);
}

static void session_set_outcome(void *sessions, size_t index, const wn_frame_t *grant, int socket,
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
    session->reply_size = grant->payload_size;
    memcpy(session->reply, grant->payload, grant->payload_size);
}

static void sessions_fail(wn_session_t *sessions, size_t count, const wn_cause_t *cause)
{
    for (size_t i = 0; i < count; i++) {
        session_set_outcome(sessions, i, NULL, -1, cause);
    }
}

wn_status_t wn_sessions_start(wn_session_t *sessions, const wn_settings_t *settings,
                              const void *request, size_t request_size, uint32_t skipped,
                              wn_sessions_request_t **pending_p)
{
    wn_sessions_request_t *pending = calloc(1, sizeof *pending);
    size_t count = settings->aggregators.count;
    wn_cause_t cause;

    *pending_p = pending;
    if (pending == NULL) {
        sessions_fail(sessions, count, &(wn_cause_t){"out of memory"});
        return WN_ERR_NO_MEMORY;
    }
    if (request_size > WN_REQUEST_MAX) {
        wn_cause_set(&cause, "the job takes %zu bytes to describe, and an aggregator accepts %d",
                     request_size, WN_REQUEST_MAX);
        sessions_fail(sessions, count, &cause);
        return WN_OK;
    }

    wn_frame_t *join = &pending->join;
    *join = (wn_frame_t){.kind = WN_FRAME_JOIN, .payload = request, .payload_size = request_size};
    snprintf(join->join.name, sizeof join->join.name, "%s",
             settings->job_name[0] != '\0' ? settings->job_name : program_invocation_short_name);
    join->join.work = settings->job_work;

    /* This outcome stands for any attempt that is abandoned. */
    sessions_fail(sessions, count, &(wn_cause_t){"no answer yet"});
    ask_aggregators(&pending->rpc, settings, join, skipped, session_set_outcome, sessions);
    return WN_OK;
}

wn_status_t wn_sessions_test(wn_sessions_request_t *pending)
{
    return wn_rpc_test(&pending->rpc);
}

void wn_sessions_finish(wn_sessions_request_t *pending)
{
    if (pending != NULL) {
        wn_rpc_cleanup(&pending->rpc);
        free(pending);
    }
}

void wn_session_close(wn_session_t *session)
{
    if (session->socket < 0) {
        return;
    }
    /* A forked child, such as a data loader, has a copy of the socket, so close() alone would leave
     * the connection and the lane open. */
    shutdown(session->socket, SHUT_RDWR);
    close(session->socket);
    session->socket = -1;
}

typedef struct {
    wn_stats_handler_t *handler;
    void *context;
} stats_query_t;

static void stats_deliver(void *context, size_t index, const wn_frame_t *answer, int socket,
                          const wn_cause_t *cause)
{
    const stats_query_t *query_context = context;

    if (answer != NULL) {
        close(socket);
    }
    query_context->handler(query_context->context, index, answer != NULL ? &answer->stats : NULL,
                           cause);
}

void wn_stats_query(const wn_settings_t *settings, wn_stats_handler_t *handler, void *context)
{
    wn_frame_t query = {.kind = WN_FRAME_QUERY};
    stats_query_t query_context = {handler, context};
    wn_rpc_t rpc;

    ask_aggregators(&rpc, settings, &query, 0, stats_deliver, &query_context);
    while (wn_rpc_test(&rpc) == WN_IN_PROGRESS) {
        wn_rpc_wait(&rpc);
    }
    wn_rpc_cleanup(&rpc);
}
