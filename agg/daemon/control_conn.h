/* The daemon's end of one control connection, from the challenge to the close. It never blocks. */
#ifndef WN_DAEMON_CONTROL_CONN_H
#define WN_DAEMON_CONTROL_CONN_H

#include "agg/control/conn.h"
#include "agg/daemon/job_table.h"
#include "agg/daemon/listener.h"

/* The time that a client has from connecting until its request has arrived. It has as long again to
 * read a final reply. */
enum { WN_HANDSHAKE_SECONDS = 5 };

/* The state that all control connections share. */
typedef struct {
    wn_job_table_t *table;
    const wn_token_t *token;
    unsigned connections;
    uint64_t refusals[WN_REFUSED_COUNT];
} wn_control_shared_t;

typedef enum {
    WN_CONTROL_CLOSED,
    WN_CONTROL_WAIT_AUTH, /* the client has not yet proved that it holds the token */
    WN_CONTROL_WAIT_REQUEST,
    WN_CONTROL_WAIT_LANE, /* the job is admitted, and its lane is being opened */
    WN_CONTROL_HOLD_LANE, /* the lane was granted, and lasts until the client closes */
    WN_CONTROL_FLUSH,     /* the final frame is being sent */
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

/* Takes ownership of @socket. The caller must next challenge the client, or refuse it. */
void wn_control_conn_open(wn_control_conn_t *control, wn_control_shared_t *shared, int socket,
                          const wn_sockaddr_t *address);
void wn_control_conn_challenge(wn_control_conn_t *control);

/* Counts and logs the refusal, and closes the connection. The client is told @cause if the socket
 * accepts the frame without blocking. */
void wn_control_conn_refuse(wn_control_conn_t *control, wn_refusal_t refusal,
                            const wn_cause_t *cause);
void wn_control_conn_close(wn_control_conn_t *control);

/* Sends or receives what it can. Call it when poll() reports the socket ready. */
void wn_control_conn_progress(wn_control_conn_t *control);

/* Reacts to a change in the job's stage, and enforces the deadline. Call it after every poll(). */
void wn_control_conn_update(wn_control_conn_t *control, uint64_t now);

#endif
