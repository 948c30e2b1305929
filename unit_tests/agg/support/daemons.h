/* Real aggregators for a cluster, on a network of their own, as one attachment makes them. Each
 * learns the plan from a lane request. They may be held back, as by a daemon's policy, or be lost.
 */
#ifndef WN_UNIT_AGG_SUPPORT_DAEMONS_H
#define WN_UNIT_AGG_SUPPORT_DAEMONS_H

#include "agg/client/connector.h"
#include "agg/daemon/aggregator.h"
#include "unit_tests/agg/support/network.h"

/* On the simulated clock. */
#define SIM_TIMEOUT WN_SECOND
#define SIM_TICK    (SIM_TIMEOUT / 8)

typedef enum {
    SIM_LIVES,
    SIM_DIES,        /* each rank's channel fails, sooner or later */
    SIM_FALLS_SILENT /* only the clock can tell */
} sim_fate_t;

typedef struct {
    wn_lane_request_t lane_request;
    wn_aggregator_t aggregator;
    wn_status_t failure;
    bool is_gone;
    bool is_held;
} sim_daemon_t;

typedef struct {
    sim_network_t *network; /* the ranks, and then the aggregators */
    int ranks;
    size_t count;
    sim_daemon_t daemon[WN_AGGREGATORS_MAX];
    uint64_t random;
    uint64_t events;
    uint64_t now;    /* moves only while nothing else does */
    uint64_t waited; /* for a silent one, since a rank last returned */

    /* For the test to set. */
    bool is_shared;      /* each is often not allowed to add, for a while */
    uint64_t held_until; /* none is allowed to before this time */
    sim_fate_t fate;     /* of the victim, */
    size_t victim;
    uint64_t fatal_event; /* once the network has seen this many events */
} sim_agg_t;

/* As many as @plan says. Their first call comes after @sequence. */
sim_agg_t *sim_agg_create(const wn_plan_t *plan, uint32_t sequence, uint64_t seed);

/* Starts afresh on a team's lane request, as daemons do on a new connection. Returns false, and
 * grants nothing, if any of them has been lost or refuses the request. */
bool sim_agg_serve(sim_agg_t *agg, const void *request, size_t size);

/* Gives the number of packets leaked. @agg may be NULL. */
unsigned sim_agg_destroy(sim_agg_t *agg);

/* Gives one of them a turn. If @must_try, chance does not hold it back. */
void sim_agg_step(sim_agg_t *agg, size_t index, bool must_try);

/* Moves the clock on, if the ranks are right to be waiting for it. */
bool sim_agg_pass_time(sim_agg_t *agg);

#endif
