#include "agg/control/conn.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void socket_tune(int socket)
{
    enum { PROBES = 3, INTERVAL = WN_KEEPALIVE_SECONDS / (PROBES + 1) };
    static const struct {
        int level;
        int name;
        int value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, INTERVAL},
        {IPPROTO_TCP, TCP_KEEPINTVL, INTERVAL},
        {IPPROTO_TCP, TCP_KEEPCNT, PROBES},
        {IPPROTO_TCP, TCP_USER_TIMEOUT, WN_KEEPALIVE_SECONDS * 1000},
    };

    for (size_t i = 0; i < WN_COUNT_OF(options); i++) {
        if (setsockopt(socket, options[i].level, options[i].name, &options[i].value,
                       sizeof options[i].value) != 0) {
            wn_debug("socket option %d was not taken: %s", options[i].name, strerror(errno));
        }
    }
}

void wn_conn_init(wn_conn_t *conn, int socket, wn_party_t party, const wn_token_t *token)
{
    *conn = (wn_conn_t){.socket = socket, .party = party, .auth.token = token};
    socket_tune(socket);
}

static wn_status_t transfer_start(wn_transfer_t *transfer, size_t size, wn_cause_t *cause)
{
    *transfer = (wn_transfer_t){.bytes = malloc(size), .size = size};
    if (transfer->bytes == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "no memory for a frame of %zu bytes", size);
    }
    return WN_OK;
}

static void transfer_end(wn_transfer_t *transfer)
{
    free(transfer->bytes);
    *transfer = (wn_transfer_t){0};
}

void wn_conn_cleanup(wn_conn_t *conn)
{
    transfer_end(&conn->in);
    transfer_end(&conn->out);
    if (conn->socket >= 0) {
        close(conn->socket);
        conn->socket = -1;
    }
}

static bool has_nonce(const wn_frame_t *frame)
{
    return frame->kind == WN_FRAME_CHALLENGE || frame->kind == WN_FRAME_RESPONSE;
}

static wn_status_t status_from_errno(wn_cause_t *cause)
{
    if (errno == EAGAIN || errno == EINTR) {
        return WN_IN_PROGRESS;
    }
    return wn_fail(cause, WN_ERR_NETWORK, "the connection failed: %s", strerror(errno));
}

bool wn_conn_is_sending(const wn_conn_t *conn)
{
    return conn->out.bytes != NULL;
}

wn_status_t wn_conn_flush(wn_conn_t *conn, wn_cause_t *cause)
{
    wn_transfer_t *out = &conn->out;

    while (out->done < out->size) {
        ssize_t sent = send(conn->socket, out->bytes + out->done, out->size - out->done,
                            MSG_NOSIGNAL | MSG_DONTWAIT);

        if (sent < 0) {
            return status_from_errno(cause);
        }
        out->done += sent;
    }
    transfer_end(out);
    return WN_OK;
}

wn_status_t wn_conn_send(wn_conn_t *conn, wn_frame_t *frame, wn_cause_t *cause)
{
    if (has_nonce(frame)) {
        wn_auth_make_nonce(frame->nonce);
        memcpy(conn->auth.nonces[conn->party], frame->nonce, WN_NONCE_SIZE);
    }
    if (transfer_start(&conn->out, wn_frame_encode(frame, NULL), cause) != WN_OK) {
        return WN_ERR_NO_MEMORY;
    }
    wn_frame_encode(frame, conn->out.bytes);
    if (wn_frame_has_mac(frame->kind)) {
        wn_auth_sign(&conn->auth, conn->party, conn->out.bytes, conn->out.size);
    }

    wn_status_t status = wn_conn_flush(conn, cause);
    return status == WN_IN_PROGRESS ? WN_OK : status;
}

static wn_status_t read_fully(int socket, uint8_t *bytes, size_t size, size_t *done,
                              wn_cause_t *cause)
{
    while (*done < size) {
        ssize_t count = recv(socket, bytes + *done, size - *done, MSG_DONTWAIT);

        if (count < 0) {
            return status_from_errno(cause);
        }
        if (count == 0) {
            return wn_fail(cause, WN_ERR_NETWORK, "the other end closed the connection");
        }
        *done += count;
    }
    return WN_OK;
}

static wn_status_t read_header(wn_conn_t *conn, unsigned kinds, wn_cause_t *cause)
{
    size_t size;

    wn_conn_discard(conn);

    wn_status_t status =
        read_fully(conn->socket, conn->header, sizeof conn->header, &conn->header_done, cause);
    if (status != WN_OK) {
        return status;
    }
    if (wn_frame_measure(conn->header, kinds, &size, cause) != WN_OK) {
        return WN_ERR_PROTOCOL;
    }
    if (transfer_start(&conn->in, size, cause) != WN_OK) {
        return WN_ERR_NO_MEMORY;
    }
    memcpy(conn->in.bytes, conn->header, sizeof conn->header);
    conn->in.done = sizeof conn->header;
    return WN_OK;
}

static wn_status_t decode_frame(wn_conn_t *conn, wn_frame_t *frame, wn_cause_t *cause)
{
    wn_party_t sender = conn->party == WN_PARTY_DAEMON ? WN_PARTY_CLIENT : WN_PARTY_DAEMON;

    conn->header_done = 0;
    if (wn_frame_decode(conn->in.bytes, conn->in.size, frame, cause) != WN_OK) {
        return WN_ERR_PROTOCOL;
    }
    if (has_nonce(frame)) {
        memcpy(conn->auth.nonces[sender], frame->nonce, WN_NONCE_SIZE);
    }
    if (wn_frame_has_mac(frame->kind) &&
        !wn_auth_verify(&conn->auth, sender, conn->in.bytes, conn->in.size)) {
        return wn_fail(cause, WN_ERR_INVALID,
                       "the tokens differ: give both ends a copy of the same token file");
    }
    return WN_OK;
}

wn_status_t wn_conn_receive(wn_conn_t *conn, unsigned kinds, wn_frame_t *frame, wn_cause_t *cause)
{
    wn_status_t status = wn_conn_flush(conn, cause);

    if (status == WN_OK && conn->header_done < sizeof conn->header) {
        status = read_header(conn, kinds, cause);
    }
    if (status == WN_OK) {
        status = read_fully(conn->socket, conn->in.bytes, conn->in.size, &conn->in.done, cause);
    }
    return status == WN_OK ? decode_frame(conn, frame, cause) : status;
}

void wn_conn_discard(wn_conn_t *conn)
{
    transfer_end(&conn->in);
}

short wn_conn_events(const wn_conn_t *conn)
{
    return wn_conn_is_sending(conn) ? POLLOUT : POLLIN;
}
