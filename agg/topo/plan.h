/* A plan is the reduction tree that all ranks of a communicator agree on, as levels of nested
 * groups. The members of a group at level 0 are ranks, those at level 1 are groups of level 0, and
 * so on up to a single group. A group adds its members in the order of their lowest ranks, which
 * fixes the bits of every sum. The rest of a plan only says which rank does the adding: see
 * owner_map.h. */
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

enum {
    /* The largest chunk size at which two raw chunks fit in one packet. */
    WN_WIRE_CHUNK_MAX = 31 * 1024,

    /* Below this, sharing a buffer among more owners costs more messages than it saves time. */
    WN_WIRE_CHUNK_MIN = 4096,
};

/* How a buffer is cut into chunks. */
typedef struct {
    size_t roots; /* the number of ranks that own chunks */
    size_t chunk_max;
} wn_cut_t;

typedef struct {
    int groups;
    int *group_of; /* the group of each rank, or of each group of the level below */
    int *first;    /* group g has members[first[g]] up to members[first[g + 1]] */
    int *members;
    int widest; /* members in the largest group */
} wn_plan_level_t;

/* A size class says how sums up to some size are cut into chunks, and who adds those. */
typedef struct {
    size_t up_to; /* bytes; the last class takes all larger sums too */
    size_t chunk_max;
    uint8_t *weights; /* each rank's share of the chunks; NULL if all are equal */
} wn_class_t;

typedef struct {
    int ranks;
    int hosts;
    int levels;
    int host_levels; /* how many of the lowest levels lie within a host */
    wn_plan_level_t level[WN_PLAN_MAX_LEVELS];
    size_t class_count;
    wn_class_t classes[WN_PLAN_MAX_CLASSES];

    /* The plan's owner sets these. A call that uses aggregators takes its chunk size and weights
     * from the last class. */
    bool may_use_aggregators;
    size_t aggregators;
} wn_plan_t;

/* To build a plan, call wn_plan_begin(), add levels until wn_plan_is_complete(), and then add
 * classes in order of rising size. */
void wn_plan_begin(wn_plan_t *plan, int ranks, int hosts);

/* Adds a level on top. @group_of gives the group of each rank, or of each group of the level below.
 * Returns WN_ERR_INVALID unless the groups are numbered in the order of their first members and
 * have at most WN_PLAN_RADIX_MAX members each. */
wn_status_t wn_plan_add_level(wn_plan_t *plan, const int *group_of);

/* Adds, to a plan that has no levels yet, the levels that group the ranks within each host. It also
 * sets plan->hosts and plan->host_levels. */
wn_status_t wn_plan_group_hosts(wn_plan_t *plan, const int *host_of, int radix);

/* Whether the top level is a single group with at least two members, or the plan is for one
 * rank. */
bool wn_plan_is_complete(const wn_plan_t *plan);

/* Adds a size class. @weights, which may be NULL, is copied. */
wn_status_t wn_plan_add_class(wn_plan_t *plan, size_t up_to, size_t chunk_max,
                              const uint8_t *weights);

/* Builds the default plan. It groups the ranks of each host, and then the hosts, with at most
 * @radix members in a group. @host_of gives each rank's host, as a number below @ranks. The radix
 * is 2 to WN_PLAN_RADIX_MAX. */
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
