/* All that the daemon's threads share: its tenants, their memory, and the policy. A tenant is a job
 * that has been admitted. It passes from thread to thread, and only its keeper uses its lane:
 *
 *     server admits --> OPENING (porter) --> RUNNING (an adder) --> CLOSING (porter) --> CLOSED
 *
 * The server may abandon it at any stage. It is freed once it is both closed and abandoned. */
#ifndef WN_DAEMON_ROSTER_H
#define WN_DAEMON_ROSTER_H

#include "agg/control/client.h"
#include "agg/control/frame.h"
#include "agg/daemon/options.h"
#include "agg/daemon/policy.h"

#include <pthread.h>

#define WN_DRAIN_MAX (10 * WN_SECOND)

typedef enum {
    WN_TENANT_OPENING,
    WN_TENANT_RUNNING,
    WN_TENANT_CLOSING,
    WN_TENANT_CLOSED
} wn_tenancy_t;

typedef struct wn_tenant {
    /* Under the roster's lock. */
    struct wn_tenant *next;
    wn_tenancy_t stage;
    bool is_abandoned;
    bool is_seated;  /* its adder has found it */
    bool knows_turn; /* its adder has been told that it may add */
    wn_policy_claim_t claim;
    wn_census_job_t facts;
    uint64_t admitted_at;

    /* The keeper's. The server may read the reply or the cause once the opening is over. */
    wn_lane_t *lane;
    wn_cause_t cause; /* why it has no lane */
    uint8_t reply[WN_REPLY_MAX];
    size_t reply_size;
    void *request;
    size_t request_size;
} wn_tenant_t;

typedef struct {
    const wn_daemon_options_t *options;
    int server_bell;
    int adder_bells[WN_ADDERS_MAX];
    uint64_t started_at;

    pthread_mutex_t lock;
    pthread_cond_t porter_wake;
    wn_tenant_t *tenants; /* all but the closed, oldest first */
    unsigned count;
    size_t reserved;
    wn_policy_t policy;
    uint64_t drain_deadline; /* WN_NEVER until the daemon is stopping */
    uint64_t admitted;
    uint64_t granted;
    wn_usage_t departed;
} wn_roster_t;

wn_status_t wn_roster_init(wn_roster_t *roster, const wn_daemon_options_t *options,
                           wn_cause_t *cause);
void wn_roster_cleanup(wn_roster_t *roster);

/* The server's side. These take the lock. */

/* Reserves a lane for @join. Otherwise gives NULL, and says why. */
wn_tenant_t *wn_roster_admit(wn_roster_t *roster, const wn_frame_t *join, const char *peer,
                             wn_refusal_t *refusal, wn_cause_t *cause);
wn_tenancy_t wn_roster_stage(wn_roster_t *roster, const wn_tenant_t *tenant);
void wn_roster_abandon(wn_roster_t *roster, wn_tenant_t *tenant);

/* Has every lane closed at the end of its call. The other threads end when none is left. */
void wn_roster_drain(wn_roster_t *roster);

/* Fills in all but what only the server knows: connections and refusals. */
void wn_roster_take_census(wn_roster_t *roster, wn_census_t *census);

/* The keepers' side. These need the lock held. */

bool wn_roster_is_draining(const wn_roster_t *roster);
bool wn_roster_is_drained(const wn_roster_t *roster);

/* Each passes a tenant on to the next stage. One with no lane may be retired at once. */
void wn_roster_run(wn_roster_t *roster, wn_tenant_t *tenant);
void wn_roster_evict(wn_roster_t *roster, wn_tenant_t *tenant);
void wn_roster_retire(wn_roster_t *roster, wn_tenant_t *tenant);

/* Runs the policy for adder @caller, and wakes the others whose lanes it gives a turn. Says when to
 * run it again. */
uint64_t wn_roster_decide(wn_roster_t *roster, unsigned caller, uint64_t now);

#endif
