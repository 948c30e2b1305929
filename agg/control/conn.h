/* Either end of a control connection: whole frames, sealed and checked, over a socket that never
 * blocks. The two ends take turns, so one frame at most is on its way. */
#ifndef WN_CONTROL_CONN_H
#define WN_CONTROL_CONN_H

#include "agg/control/auth.h"

/* The kernel gives up on a host that has been cut off for this long. */
enum { WN_KEEPALIVE_SECONDS = 20 };

typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t done;
} wn_transfer_t;

typedef struct {
    int socket;
    wn_party_t party; /* ours */
    wn_auth_t auth;
    uint8_t header[WN_FRAME_HEADER_SIZE];
    size_t header_done;
    wn_transfer_t in;
    wn_transfer_t out;
} wn_conn_t;

/* Takes over @socket. @token must outlast the connection. */
void wn_conn_init(wn_conn_t *conn, int socket, wn_party_t party, const wn_token_t *token);

/* Also closes the socket, unless that has been set to -1. */
void wn_conn_cleanup(wn_conn_t *conn);

/* Starts to send a frame, once the last has left. Any nonce in it is made here. */
wn_status_t wn_conn_send(wn_conn_t *conn, wn_frame_t *frame, wn_cause_t *cause);

bool wn_conn_is_sending(const wn_conn_t *conn);

/* WN_IN_PROGRESS until the frame has left. */
wn_status_t wn_conn_flush(wn_conn_t *conn, wn_cause_t *cause);

/* Flushes, and then gives WN_IN_PROGRESS until a frame of one of @kinds has come. Its payload lasts
 * until the next call. WN_ERR_PROTOCOL is for a malformed frame, and WN_ERR_INVALID for a wrong
 * mac. */
wn_status_t wn_conn_receive(wn_conn_t *conn, unsigned kinds, wn_frame_t *frame, wn_cause_t *cause);

/* Frees the last frame that came, ahead of the next call. */
void wn_conn_discard(wn_conn_t *conn);

/* What to poll the socket for. */
short wn_conn_events(const wn_conn_t *conn);

#endif
