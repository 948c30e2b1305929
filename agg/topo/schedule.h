/* One rank's part of a plan: whom it talks to, and what it does with each chunk. It is all that a
 * rank keeps of the plan.
 *
 * The rank's tiers are the levels at which its group has other members; a sum of one member would
 * change nothing. The top group has either a parent for each chunk (the tree pipeline) or none, in
 * which case every member gets the others' sums and adds them itself (direct exchange). */
#ifndef WN_AGG_TOPO_SCHEDULE_H
#define WN_AGG_TOPO_SCHEDULE_H

#include "agg/mem/buffer.h"

enum {
    WN_FANOUT_MAX = WN_PLAN_MAX_LEVELS * WN_PLAN_RADIX,
    WN_NOWHERE = UINT16_MAX,
    WN_PERIOD_MAX = 1 << 22,
};

static_assert((int)WN_PLAN_RADIX_MAX <= (int)WN_SUM_MAX_TERMS, "a group is added at once");

typedef enum { WN_ALGO_TREE, WN_ALGO_DIRECT, WN_ALGO_COUNT } wn_algo_t;

typedef struct {
    uint8_t size;     /* members of our group */
    uint8_t position; /* ours among them; an aggregator's is past their end */
} wn_tier_t;

/* A rank that speaks for some member of one of our groups. Above the lowest tier we are our own
 * neighbour too: a sum passes from one of our tiers to the next as it would to another rank's. */
typedef struct {
    int rank;
    uint8_t tier;
    uint8_t position;
} wn_neighbour_t;

/* Some neighbours that all get the same packed chunks. */
typedef struct {
    uint16_t flow;
    uint16_t count;
    uint16_t neighbours[WN_FANOUT_MAX];
} wn_fanout_t;

/* What we do with a chunk. Fanouts are given by index, or are WN_NOWHERE. */
typedef struct {
    uint16_t height;                   /* we add at the tiers below this */
    uint16_t into[WN_PLAN_MAX_LEVELS]; /* where our input to each tier goes, up to the height */
    uint16_t down;                     /* who gets the whole sum from us */
} wn_route_t;

/* Our routes under one deal. */
typedef struct {
    size_t up_to; /* bytes */
    wn_cut_t cut;
    wn_algo_t algo;  /* the one that a call starts on */
    bool may_switch; /* it may change from the direct one to the tree pipeline */
    bool uses_aggregators;
    size_t period;
    uint16_t *route_of[WN_ALGO_COUNT]; /* by chunk, modulo the period; NULL if never taken */
} wn_route_table_t;

typedef struct {
    int rank;
    int ranks;
    bool has_input; /* it is a rank's, not an aggregator's */
    bool is_on_one_host;
    bool has_algo[WN_ALGO_COUNT];
    unsigned tiers;
    unsigned host_tiers; /* the lowest, which lie within our host */
    wn_tier_t tier[WN_PLAN_MAX_LEVELS];

    wn_neighbour_t *neighbours; /* the ranks first, in the same order whatever the aggregators */
    wn_fanout_t *fanouts;
    wn_route_t *routes;
    size_t neighbour_count;
    size_t fanout_count;
    size_t route_count;

    size_t table_count;
    wn_route_table_t tables[WN_PLAN_MAX_CLASSES];
    wn_route_table_t aggregated[WN_AGG_SHARE_COUNT - WN_AGG_SHARE_SPARSE];
} wn_schedule_t;

wn_status_t wn_schedule_init(wn_schedule_t *schedule, const wn_plan_t *plan, int rank);

/* For the aggregator in @aggregator. Its neighbours are all the ranks, in order. */
wn_status_t wn_schedule_init_aggregator(wn_schedule_t *schedule, const wn_plan_t *plan,
                                        int aggregator);

void wn_schedule_cleanup(wn_schedule_t *schedule);

const wn_route_table_t *wn_schedule_table(const wn_schedule_t *schedule, const wn_call_t *call);

static inline const wn_route_t *wn_schedule_route(const wn_schedule_t *schedule,
                                                  const wn_route_table_t *table, wn_algo_t algo,
                                                  size_t chunk)
{
    return &schedule->routes[table->route_of[algo][(uint32_t)chunk % (uint32_t)table->period]];
}

#endif
