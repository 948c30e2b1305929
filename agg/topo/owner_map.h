/* An owner map says which rank adds each chunk. It never changes the order of addition, so it has
 * no effect on the bits of a sum.
 *
 * For each chunk, one member of each group is the group's parent. Following the parents down to
 * level 0 gives the one rank that adds the chunk for that group, which is the group's leader for
 * the chunk. Members take turns as parent, like the digits of a counter of chunks whose fastest
 * digit is level 0. A rank therefore talks only to the ranks that have its own position in sibling
 * groups. Aggregators take some of the top group's turns. */
#ifndef WN_AGG_TOPO_OWNER_MAP_H
#define WN_AGG_TOPO_OWNER_MAP_H

#include "agg/topo/plan.h"

/* How large a share of the chunks the aggregators take. An aggregator sends each sum to every
 * member, so it must take fewer chunks when the sums are much denser than the inputs. */
typedef enum {
    WN_AGG_SHARE_NONE,
    WN_AGG_SHARE_SPARSE,
    WN_AGG_SHARE_DENSE,
    WN_AGG_SHARE_COUNT
} wn_agg_share_t;

typedef struct {
    const wn_plan_t *plan;
    uint32_t *weight[WN_PLAN_MAX_LEVELS]; /* by level and member; NULL if all are equal */
    size_t stride[WN_PLAN_MAX_LEVELS];    /* by level: consecutive chunks with the same parent */
    size_t period;                        /* the assignment repeats after this many chunks */
    size_t roots;                         /* how many ranks are given chunks to add */

    size_t aggregators;
    size_t aggregated_turns; /* the aggregators' turns in each cycle of the top group's turns */
    size_t cycle;
} wn_owner_map_t;

/* @weights gives each rank's share of the chunks, or is NULL for equal shares. The plan must
 * outlive the owner map. */
wn_status_t wn_owner_map_init(wn_owner_map_t *map, const wn_plan_t *plan, const uint8_t *weights);
void wn_owner_map_cleanup(wn_owner_map_t *map);

/* Gives the aggregators the share of the chunks at which their links are as loaded as the
 * members'. */
void wn_owner_map_add_aggregators(wn_owner_map_t *map, size_t aggregators, wn_agg_share_t agg);

/* Returns the position, within its group, of the member that is the parent for @chunk. Aggregators
 * have the positions after the last member. */
int wn_owner_map_parent(const wn_owner_map_t *map, int level, int group, size_t chunk);

/* Returns the rank that sends and receives @chunk on behalf of the member at @position. Aggregators
 * have the numbers after the last rank. */
int wn_owner_map_leader(const wn_owner_map_t *map, int level, int group, int position,
                        size_t chunk);

#endif
