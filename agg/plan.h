/* A plan is what all ranks of a communicator agree on: levels of nested groups. The members of a
 * group at level 0 are ranks, those at level 1 are groups of level 0, and so on up to one group.
 * A group adds its members in the order of their lowest ranks, which fixes the bits of every sum.
 *
 * For each span, one member of a group is its parent, and so one rank under the group does the
 * adding: its adder. Parents are dealt in turn, like the digits of a counter whose fastest digit
 * is level 0, so a rank meets only the ranks that stand in its own place in sibling groups. */
#ifndef WN_AGG_PLAN_H
#define WN_AGG_PLAN_H

#include "base/status.h"

#include <stddef.h>

enum {
    WN_PLAN_MAX_LEVELS = 12,
    WN_PLAN_RADIX = 8,
    WN_PLAN_RADIX_MAX = 64,
};

typedef struct {
    int groups;
    int *group_of; /* for each rank or lower group */
    int *first;    /* group g has members[first[g]] up to members[first[g + 1]] */
    int *members;
    int widest;    /* members in the largest group */
    size_t stride; /* spans for which a parent stays the same */
} wn_plan_level_t;

typedef struct {
    int ranks;
    int hosts;
    int levels;
    size_t period; /* spans after which all parents repeat */
    wn_plan_level_t level[WN_PLAN_MAX_LEVELS];
} wn_plan_t;

/* Groups the ranks of each host, and then the hosts, at most @radix to a group. @host_of gives
 * each rank's host, as a number below @ranks. The radix is 2 to WN_PLAN_RADIX_MAX. */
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

/* The position, within its group, of the member that is the parent for @span. */
int wn_plan_parent(const wn_plan_t *plan, int level, int group, size_t span);

/* The rank that speaks for the member at @position for @span. */
int wn_plan_speaker(const wn_plan_t *plan, int level, int group, int position, size_t span);

#endif
