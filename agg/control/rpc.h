/* The RPC client. It sends one request to several daemons at once. For each daemon it resolves the
 * host's name, connects, authenticates in both directions, sends the request and reads the reply.
 * Only wn_rpc_wait() blocks. */
#ifndef WN_CONTROL_RPC_H
#define WN_CONTROL_RPC_H

#include "agg/control/conn.h"
#include "agg/control/resolve.h"

/* Is called once with the outcome for the daemon at @index. On success, @reply lasts until the
 * handler returns, and the handler must close @socket or keep it. On failure, @reply is NULL and
 * @cause says why. */
typedef void wn_rpc_handler_t(void *context, size_t index, const wn_frame_t *reply, int socket,
                              const wn_cause_t *cause);

typedef struct {
    const wn_endpoints_t *daemons; /* read only by wn_rpc_start(), as is the token file */
    uint32_t skipped;              /* a bit for each that is to fail at once, without being asked */
    const char *token_file;
    unsigned timeout;    /* seconds, for the whole exchange */
    wn_frame_t *request; /* a JOIN or a QUERY, which must last until the RPC is done */
    wn_rpc_handler_t *handler;
    void *context;
} wn_rpc_params_t;

typedef enum {
    WN_RPC_DONE,
    WN_RPC_WAIT_ADDRESS,
    WN_RPC_WAIT_CONNECTION,
    WN_RPC_WAIT_CHALLENGE,
    WN_RPC_WAIT_WELCOME,
    WN_RPC_WAIT_REPLY
} wn_rpc_phase_t;

/* The exchange with one daemon. */
typedef struct {
    struct wn_rpc *rpc;
    size_t index;
    wn_rpc_phase_t phase;
    wn_conn_t conn; /* until the addresses are known, its socket is the resolver's */
    wn_sockaddrs_t addresses;
    unsigned addresses_tried;
    wn_cause_t cause;
} wn_rpc_attempt_t;

/* The fields are private. It must not be moved once it has started. */
typedef struct wn_rpc {
    wn_rpc_params_t params;
    wn_token_t token;
    uint64_t deadline;
    size_t count;
    wn_rpc_attempt_t attempts[WN_ENDPOINTS_MAX];
} wn_rpc_t;

/* Every failure goes to the handler, which may be called before this returns. */
void wn_rpc_start(wn_rpc_t *rpc, const wn_rpc_params_t *params);

/* Advances every attempt. WN_IN_PROGRESS until the handler has been called for all daemons. */
wn_status_t wn_rpc_test(wn_rpc_t *rpc);

/* Sleeps until wn_rpc_test() may have something to do. */
void wn_rpc_wait(const wn_rpc_t *rpc);

/* Closes the attempts that are still open, without calling the handler. A zeroed @rpc is valid. */
void wn_rpc_cleanup(wn_rpc_t *rpc);

#endif
