/* One end of a control connection, for the client or the daemon. It sends and receives whole frames
 * over a non-blocking socket, and adds and checks their MACs. The two ends take turns, so at most
 * one frame is in flight. */
#ifndef WN_CONTROL_CONN_H
#define WN_CONTROL_CONN_H

#include "agg/control/auth.h"

/* TCP keepalive fails the connection once the other host has been unreachable for this long. */
enum { WN_KEEPALIVE_SECONDS = 20 };

typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t done;
} wn_transfer_t;

typedef struct {
    int socket;
    wn_party_t party; /* which end we are */
    wn_auth_t auth;
    uint8_t header[WN_FRAME_HEADER_SIZE];
    size_t header_done;
    wn_transfer_t in;
    wn_transfer_t out;
} wn_conn_t;

/* The connection takes ownership of @socket. @token must outlive the connection. */
void wn_conn_init(wn_conn_t *conn, int socket, wn_party_t party, const wn_token_t *token);

/* Frees the buffers and closes the socket. To keep the socket, first set conn->socket to -1. */
void wn_conn_cleanup(wn_conn_t *conn);

/* Starts to send @frame; the previous one must have been flushed. If its kind has a nonce, the
 * nonce is generated here. */
wn_status_t wn_conn_send(wn_conn_t *conn, wn_frame_t *frame, wn_cause_t *cause);

bool wn_conn_is_sending(const wn_conn_t *conn);

/* Sends more of the current frame. Returns WN_IN_PROGRESS until the socket has taken all of it. */
wn_status_t wn_conn_flush(wn_conn_t *conn, wn_cause_t *cause);

/* Flushes, and then returns WN_IN_PROGRESS until a whole frame of one of @kinds has arrived. Its
 * payload is valid until the next call. WN_ERR_PROTOCOL means a malformed frame, and WN_ERR_INVALID
 * a wrong MAC. */
wn_status_t wn_conn_receive(wn_conn_t *conn, unsigned kinds, wn_frame_t *frame, wn_cause_t *cause);

/* Frees the last received frame now, which otherwise stays until the next wn_conn_receive(). */
void wn_conn_discard(wn_conn_t *conn);

/* The events for which to poll() the socket. */
short wn_conn_events(const wn_conn_t *conn);

#endif
