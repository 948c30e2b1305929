/* The client of the control protocol, which asks daemons for a lane or for their stats. One rank of
 * a job holds the connections. A daemon keeps a lane for as long as its connection stays open. */
#ifndef WN_CONTROL_CLIENT_H
#define WN_CONTROL_CLIENT_H

#include "agg/control/frame.h"
#include "base/log.h"
#include "base/settings.h"

/* A lane at one daemon, or the reason why there is none. */
typedef struct {
    int socket;       /* -1 unless the lane was granted */
    wn_cause_t cause; /* without a lane: why, and what to do about it */
    size_t reply_size;
    uint8_t reply[WN_REPLY_MAX];
} wn_session_t;

/* The requests for lanes that one wn_sessions_start() has under way. */
typedef struct wn_sessions_request wn_sessions_request_t;

/* Starts to ask each of settings->aggregators for a lane, all at once, with the job's name and work
 * from @settings. Each side proves to the other that it holds the token in settings->token_file.
 * Those whose bits are in @skipped are not asked.
 *
 * @sessions has one entry for each aggregator, and all are initialised here. @sessions and @request
 * must last until the request is done or abandoned. The only error is WN_ERR_NO_MEMORY, which sets
 * *@pending_p to NULL; any other failure is the outcome of a session. No signal is raised, and no
 * child inherits a socket across exec. */
wn_status_t wn_sessions_start(wn_session_t *sessions, const wn_settings_t *settings,
                              const void *request, size_t request_size, uint32_t skipped,
                              wn_sessions_request_t **pending_p);

/* Never blocks. Returns WN_IN_PROGRESS until every session has its outcome, which is at the latest
 * after settings->aggregator_timeout. The handshakes advance only in this call, and a daemon drops
 * one that takes more than a few seconds, so call it often. */
wn_status_t wn_sessions_test(wn_sessions_request_t *pending);

/* Frees @pending, which may be NULL, and abandons the attempts that are still open. It does not
 * touch the sessions: those that have a lane keep it until wn_session_close(). */
void wn_sessions_finish(wn_sessions_request_t *pending);

/* Closes the connection, if there is one, which makes the daemon release the lane. */
void wn_session_close(wn_session_t *session);

/* Is called once for the daemon at @index. If it did not answer, @stats is NULL and @cause says
 * why. */
typedef void wn_stats_handler_t(void *context, size_t index, const wn_daemon_stats_t *stats,
                                const wn_cause_t *cause);

/* Asks each of settings->aggregators for its stats, which takes no lane. It authenticates as
 * wn_sessions_start() does, and blocks for at most settings->aggregator_timeout. */
void wn_stats_query(const wn_settings_t *settings, wn_stats_handler_t *handler, void *context);

#endif
