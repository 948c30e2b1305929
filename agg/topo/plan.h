/* A plan is what all ranks of a communicator agree on: levels of nested groups. The members of a
 * group at level 0 are ranks, those at level 1 are groups of level 0, and so on up to one group.
 * A group adds its members in the order of their lowest ranks, which fixes the bits of every sum.
 * The rest of a plan says only who does the adding: see owner_map.h. */
#ifndef WN_AGG_TOPO_PLAN_H
#define WN_AGG_TOPO_PLAN_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WN_PLAN_MAX_LEVELS = 12,
    WN_PLAN_RADIX = 8,
    WN_PLAN_RADIX_MAX = 64,
    WN_PLAN_MAX_CLASSES = 8,
};

typedef struct {
    int groups;
    int *group_of; /* for each rank or lower group */
    int *first;    /* group g has members[first[g]] up to members[first[g + 1]] */
    int *members;
    int widest; /* members in the largest group */
} wn_plan_level_t;

/* How the sums up to some size are cut and assigned. */
typedef struct {
    size_t up_to; /* bytes; the last class takes all larger sums too */
    size_t chunk_max;
    uint8_t *weights; /* each rank's share of the chunks; NULL if all are equal */
} wn_class_t;

typedef struct {
    int ranks;
    int hosts;
    int levels;
    int host_levels; /* the lowest, which lie within hosts */
    wn_plan_level_t level[WN_PLAN_MAX_LEVELS];
    size_t class_count;
    wn_class_t classes[WN_PLAN_MAX_CLASSES];

    /* For the owner to set. Aggregators deal as the last class does. */
    bool may_use_aggregators;
    size_t aggregators;
} wn_plan_t;

/* A plan is begun, given levels until it is whole, and then given classes by rising size. */
void wn_plan_begin(wn_plan_t *plan, int ranks, int hosts);

/* @group_of gives the group of each rank, or of each group of the last level. WN_ERR_INVALID unless
 * they are numbered in the order of their first members, and none is too wide. */
wn_status_t wn_plan_add_level(wn_plan_t *plan, const int *group_of);

/* Gives a plan that has just begun the levels within its hosts, and counts those. */
wn_status_t wn_plan_group_hosts(wn_plan_t *plan, const int *host_of, int radix);

/* Whether it ends in one group, which has something to add unless the rank is alone. */
bool wn_plan_is_whole(const wn_plan_t *plan);

/* Copies @weights. */
wn_status_t wn_plan_add_class(wn_plan_t *plan, size_t up_to, size_t chunk_max,
                              const uint8_t *weights);

/* The whole of the default plan. It groups the ranks of each host, and then the hosts, at most
 * @radix to a group. @host_of gives each rank's host, as a number below @ranks. The radix is 2 to
 * WN_PLAN_RADIX_MAX. */
wn_status_t wn_plan_init(wn_plan_t *plan, int ranks, const int *host_of, int radix);
void wn_plan_cleanup(wn_plan_t *plan);

static inline int wn_plan_group_size(const wn_plan_t *plan, int level, int group)
{
    return plan->level[level].first[group + 1] - plan->level[level].first[group];
}

static inline int wn_plan_member(const wn_plan_t *plan, int level, int group, int position)
{
    return plan->level[level].members[plan->level[level].first[group] + position];
}

#endif
