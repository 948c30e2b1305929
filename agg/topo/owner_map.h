/* An owner map says who adds each chunk. It never changes the order of addition, and so not the
 * bits.
 *
 * For each chunk, one member of a group is its parent, and so one rank under the group does the
 * adding: its adder. Parents are assigned in turn, like the digits of a counter whose fastest digit
 * is level 0, so a rank meets only the ranks that stand in its own place in sibling groups.
 * Aggregators take some of the top group's turns. */
#ifndef WN_AGG_TOPO_OWNER_MAP_H
#define WN_AGG_TOPO_OWNER_MAP_H

#include "agg/topo/plan.h"

/* How much the aggregators take. Each sends a sum to every member, so where sums are much fuller
 * than inputs, their links can bear less. */
typedef enum {
    WN_AGG_SHARE_NONE,
    WN_AGG_SHARE_SPARSE,
    WN_AGG_SHARE_DENSE,
    WN_AGG_SHARE_COUNT
} wn_agg_share_t;

typedef struct {
    const wn_plan_t *plan;
    uint32_t *weight[WN_PLAN_MAX_LEVELS]; /* of each level's members; NULL if all are equal */
    size_t stride[WN_PLAN_MAX_LEVELS];    /* chunks for which a parent stays the same */
    size_t period;                        /* chunks after which all parents repeat */
    size_t roots;                         /* ranks that chunks are assigned among */

    size_t aggregators;
    size_t aggregated_turns; /* in every cycle of the top group's turns */
    size_t cycle;
} wn_owner_map_t;

/* @weights are by rank, or NULL. The plan must outlive the owner map. */
wn_status_t wn_owner_map_init(wn_owner_map_t *map, const wn_plan_t *plan, const uint8_t *weights);
void wn_owner_map_cleanup(wn_owner_map_t *map);

/* Gives some aggregators the share of the chunks that loads their links as much as the members'. */
void wn_owner_map_add_aggregators(wn_owner_map_t *map, size_t aggregators, wn_agg_share_t agg);

/* The position, within its group, of the member that is the parent for @chunk. An aggregator's
 * comes after those of all the members. */
int wn_owner_map_parent(const wn_owner_map_t *map, int level, int group, size_t chunk);

/* The rank that speaks for the member at @position for @chunk. An aggregator's number comes after
 * those of all the ranks. */
int wn_owner_map_leader(const wn_owner_map_t *map, int level, int group, int position,
                        size_t chunk);

#endif
