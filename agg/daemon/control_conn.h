/* The daemon's end of one control connection, from the challenge to the close. It never blocks. */
#ifndef WN_DAEMON_CONTROL_CONN_H
#define WN_DAEMON_CONTROL_CONN_H

#include "agg/control/conn.h"
#include "agg/daemon/job_table.h"
#include "agg/daemon/listener.h"

/* From connecting to having asked; and again, to take a last answer. */
enum { WN_HANDSHAKE_SECONDS = 5 };

/* What all controls share. */
typedef struct {
    wn_job_table_t *table;
    const wn_token_t *token;
    unsigned connections;
    uint64_t refusals[WN_REFUSED_COUNT];
} wn_control_shared_t;

typedef enum {
    WN_CONTROL_CLOSED,
    WN_CONTROL_WAIT_AUTH, /* it has not yet proved that it holds the token */
    WN_CONTROL_WAIT_REQUEST,
    WN_CONTROL_WAIT_LANE, /* its lane is being opened */
    WN_CONTROL_HOLD_LANE,
    WN_CONTROL_FLUSH, /* its last frame is on its way */
} wn_control_conn_phase_t;

typedef struct {
    wn_control_conn_phase_t phase;
    wn_control_shared_t *shared;
    wn_conn_t conn;
    wn_sockaddr_t address;
    char peer[WN_NAME_SIZE];
    uint64_t deadline;
    wn_daemon_job_t *job;
} wn_control_conn_t;

/* Takes over @socket. Challenge the visitor next, or refuse it. */
void wn_control_conn_open(wn_control_conn_t *control, wn_control_shared_t *shared, int socket,
                          const wn_sockaddr_t *address);
void wn_control_conn_challenge(wn_control_conn_t *control);

/* Says why, if the socket takes that at once, and ends the control. */
void wn_control_conn_refuse(wn_control_conn_t *control, wn_refusal_t refusal,
                            const wn_cause_t *cause);
void wn_control_conn_close(wn_control_conn_t *control);

/* For when its socket is ready. */
void wn_control_conn_progress(wn_control_conn_t *control);

/* Follows its job, and keeps its deadline. */
void wn_control_conn_update(wn_control_conn_t *control, uint64_t now);

#endif
