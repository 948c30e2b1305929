/* The daemon's end of one control connection, from the challenge to the close. It never blocks. */
#ifndef WN_DAEMON_VISIT_H
#define WN_DAEMON_VISIT_H

#include "agg/control/conn.h"
#include "agg/daemon/listener.h"
#include "agg/daemon/roster.h"

/* From connecting to having asked; and again, to take a last answer. */
enum { WN_HANDSHAKE_SECONDS = 5 };

/* What all visits share. */
typedef struct {
    wn_roster_t *roster;
    const wn_token_t *token;
    unsigned connections;
    uint64_t refusals[WN_REFUSED_COUNT];
} wn_desk_t;

typedef enum {
    WN_VISIT_OVER,
    WN_VISIT_STRANGER, /* it has not yet proved that it holds the token */
    WN_VISIT_ASKING,
    WN_VISIT_ADMITTED, /* its lane is being opened */
    WN_VISIT_STAYING,
    WN_VISIT_LEAVING, /* its last frame is on its way */
} wn_visit_phase_t;

typedef struct {
    wn_visit_phase_t phase;
    wn_desk_t *desk;
    wn_conn_t conn;
    wn_sockaddr_t address;
    char peer[WN_NAME_SIZE];
    uint64_t deadline;
    wn_tenant_t *tenant;
} wn_visit_t;

/* Takes over @socket. Challenge the visitor next, or refuse it. */
void wn_visit_begin(wn_visit_t *visit, wn_desk_t *desk, int socket, const wn_sockaddr_t *address);
void wn_visit_challenge(wn_visit_t *visit);

/* Says why, if the socket takes that at once, and ends the visit. */
void wn_visit_refuse(wn_visit_t *visit, wn_refusal_t refusal, const wn_cause_t *cause);
void wn_visit_end(wn_visit_t *visit);

/* For when its socket is ready. */
void wn_visit_serve(wn_visit_t *visit);

/* Follows its tenant, and keeps its deadline. */
void wn_visit_review(wn_visit_t *visit, uint64_t now);

#endif
