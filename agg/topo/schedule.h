/* A schedule is one rank's part of a plan: which ranks it talks to, and what it does with each
 * chunk. It is all that a rank needs to keep of the plan.
 *
 * The rank's tiers are the levels at which its group has other members; a sum of one member would
 * change nothing. In the tree pipeline, the top group has one parent for each chunk. In the direct
 * exchange it has none: every member receives the others' partial sums and adds them itself. */
#ifndef WN_AGG_TOPO_SCHEDULE_H
#define WN_AGG_TOPO_SCHEDULE_H

#include "agg/topo/owner_map.h"
#include "base/assert.h"
#include "codec/codec.h"

enum {
    WN_FANOUT_MAX = WN_PLAN_MAX_LEVELS * WN_PLAN_RADIX,
    WN_NOWHERE = UINT16_MAX,
    WN_PERIOD_MAX = 1 << 22,
};

static_assert((int)WN_PLAN_RADIX_MAX <= (int)WN_SUM_MAX_TERMS, "a group is added at once");

/* Each flow to a peer has its own credits, so that none can stall another. */
typedef enum {
    WN_FLOW_UP,     /* a member's sum, to its group's parent */
    WN_FLOW_ACROSS, /* a member's sum, to the other members of a group with no parent */
    WN_FLOW_DOWN,   /* the whole sum */
    WN_FLOW_COUNT
} wn_flow_t;

typedef enum { WN_ALGO_TREE, WN_ALGO_DIRECT, WN_ALGO_COUNT } wn_algo_t;

typedef struct {
    uint8_t size;     /* members of our group */
    uint8_t position; /* our position in it; an aggregator's is at least @size */
} wn_tier_t;

/* A rank that sends and receives on behalf of some member of one of our groups. Above the lowest
 * tier we are our own neighbour too, so that a partial sum passes from one of our tiers to the next
 * just as it would to another rank. */
typedef struct {
    int rank;
    uint8_t tier;
    uint8_t position;
} wn_neighbour_t;

/* A set of neighbours that are all sent the same packed chunk. */
typedef struct {
    uint16_t flow;
    uint16_t count;
    uint16_t neighbours[WN_FANOUT_MAX];
} wn_fanout_t;

/* What we do with one chunk. Each fanout is an index into schedule->fanouts, or WN_NOWHERE. */
typedef struct {
    uint16_t height;                   /* we add the chunk at the tiers below this one */
    uint16_t into[WN_PLAN_MAX_LEVELS]; /* by tier, up to the height: who gets our input */
    uint16_t down;                     /* who gets the final sum from us */
} wn_route_t;

/* Where another rank is, seen from ours: under the member at @position of our group at @tier. */
typedef struct {
    int8_t tier; /* -1 for our own rank */
    uint8_t position;
} wn_bearing_t;

/* Our routes under one owner map, which is for one size class or one share of the aggregators. */
typedef struct {
    size_t up_to; /* bytes */
    wn_cut_t cut;
    wn_algo_t algo;  /* the algorithm with which a call starts */
    bool may_switch; /* a call may switch from the direct exchange to the tree pipeline */
    bool uses_aggregators;
    size_t period;
    uint16_t *route_of[WN_ALGO_COUNT]; /* by chunk modulo the period; NULL if never used */
} wn_route_table_t;

typedef struct {
    int rank;
    int ranks;
    bool has_input; /* true for a rank, and false for an aggregator */
    bool is_on_one_host;
    bool has_algo[WN_ALGO_COUNT];
    unsigned tiers;
    unsigned host_tiers; /* how many of the lowest tiers lie within our host */
    wn_tier_t tier[WN_PLAN_MAX_LEVELS];

    wn_neighbour_t *neighbours; /* ranks come first, in an order that aggregators do not affect */
    wn_fanout_t *fanouts;
    wn_route_t *routes;
    size_t neighbour_count;
    size_t fanout_count;
    size_t route_count;

    /* For sums that not every rank gets. An aggregator has neither. */
    wn_bearing_t *bearings;           /* by rank */
    uint16_t (*alone)[WN_FLOW_COUNT]; /* by neighbour and flow: the fanout with only that one */

    size_t table_count;
    wn_route_table_t tables[WN_PLAN_MAX_CLASSES];
    wn_route_table_t aggregated[WN_AGG_SHARE_COUNT - WN_AGG_SHARE_SPARSE];
} wn_schedule_t;

wn_status_t wn_schedule_init(wn_schedule_t *schedule, const wn_plan_t *plan, int rank);

/* Builds the schedule of the aggregator with index @aggregator among the plan's aggregators. Its
 * neighbours are all the ranks, in rank order. */
wn_status_t wn_schedule_init_aggregator(wn_schedule_t *schedule, const wn_plan_t *plan,
                                        int aggregator);

void wn_schedule_cleanup(wn_schedule_t *schedule);

const wn_route_table_t *wn_schedule_table(const wn_schedule_t *schedule, size_t bytes,
                                          wn_agg_share_t share);

/* For messages. The second also names the algorithm that a sum may change to. */
const char *wn_algo_name(wn_algo_t algo);
const char *wn_route_table_algorithm(const wn_route_table_t *table);

static inline const wn_route_t *wn_schedule_route(const wn_schedule_t *schedule,
                                                  const wn_route_table_t *table, wn_algo_t algo,
                                                  size_t chunk)
{
    wn_assert(table->route_of[algo] != NULL, "rank %d has no routes for algorithm %d",
              schedule->rank, algo);
    return &schedule->routes[table->route_of[algo][(uint32_t)chunk % (uint32_t)table->period]];
}

/* Whether @rank is under the member at @position of our group at @tier. */
static inline bool wn_schedule_leads_to(const wn_schedule_t *schedule, int tier, unsigned position,
                                        size_t rank)
{
    wn_bearing_t bearing = schedule->bearings[rank];

    return bearing.tier == tier ? bearing.position == position
                                : bearing.tier < tier && position == schedule->tier[tier].position;
}

#endif
