/* Real aggregators for a cluster, on a network of their own, as one attachment makes them. Each
 * learns the plan from a charter. They may be held back, as by a daemon's policy, or be lost. */
#ifndef WN_UNIT_AGG_AID_H
#define WN_UNIT_AGG_AID_H

#include "agg/aggregator.h"
#include "agg/charter.h"
#include "unit_tests/agg/network.h"

/* On the simulated clock. */
enum { SIM_PATIENCE = 8000, SIM_TICK = SIM_PATIENCE / 8 };

typedef enum {
    SIM_LIVES,
    SIM_DIES,        /* each rank's channel fails, sooner or later */
    SIM_FALLS_SILENT /* only the clock can tell */
} sim_fate_t;

typedef struct {
    wn_charter_t charter;
    wn_aggregator_t aggregator;
    wn_status_t failure;
    bool is_gone;
    bool is_held;
} sim_seat_t;

typedef struct {
    sim_network_t *network; /* the ranks, and then the seats */
    int ranks;
    size_t count;
    sim_seat_t seat[WN_AGGREGATORS_MAX];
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
} sim_aid_t;

/* As many as @plan says. Their first call comes after @sequence. */
sim_aid_t *sim_aid_create(const wn_plan_t *plan, uint32_t sequence, uint64_t seed);

/* Gives the number of packets leaked. @aid may be NULL. */
unsigned sim_aid_destroy(sim_aid_t *aid);

/* Gives one of them a turn. If @must_try, chance does not hold it back. */
void sim_aid_step(sim_aid_t *aid, size_t index, bool must_try);

/* Moves the clock on, if the ranks are right to be waiting for it. */
bool sim_aid_pass_time(sim_aid_t *aid);

#endif
