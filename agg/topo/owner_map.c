#include "agg/topo/owner_map.h"

#include "base/assert.h"
#include "base/util.h"

#include <stdlib.h>

/* A level's digit has as many values as its widest group has members, so in a narrower group the
 * values do not divide evenly among the members. Dithering shifts the boundaries between members by
 * these eighths of a value from one round to the next. That evens out their shares, and each member
 * still overlaps only two members of a sibling group. It also gives weights a finer resolution. */
static const unsigned dither[] = {0, 4, 2, 6, 1, 5, 3, 7};

/* Returns the factor by which dithering lengthens the period: 1 if all shares are already even. */
static size_t owner_map_dithers(const wn_owner_map_t *map)
{
    const wn_plan_t *plan = map->plan;
    bool is_even = map->weight[0] == NULL;

    for (const wn_plan_level_t *level = plan->level; level < plan->level + plan->levels; level++) {
        is_even &= level->first[level->groups] == level->groups * level->widest;
    }
    return is_even ? 1 : WN_COUNT_OF(dither);
}

/* Computes the weights at every level. A group's weight is the sum of its members' weights. */
static wn_status_t owner_map_weigh(wn_owner_map_t *map, const uint8_t *weights)
{
    const wn_plan_t *plan = map->plan;

    for (int level = 0; level < plan->levels; level++) {
        if ((map->weight[level] = calloc(plan->ranks, sizeof(uint32_t))) == NULL) {
            return WN_ERR_NO_MEMORY;
        }
    }
    map->roots = 0;
    for (int rank = 0; rank < plan->ranks; rank++) {
        map->roots += weights[rank] > 0;
        for (int level = 0, member = rank; level < plan->levels; level++) {
            map->weight[level][member] += weights[rank];
            member = plan->level[level].group_of[member];
        }
    }
    map->roots = map->roots > 0 ? map->roots : (size_t)plan->ranks;
    return WN_OK;
}

wn_status_t wn_owner_map_init(wn_owner_map_t *map, const wn_plan_t *plan, const uint8_t *weights)
{
    wn_assert(wn_plan_is_complete(plan), "a plan of %d levels for %d ranks is unfinished",
              plan->levels, plan->ranks);
    *map = (wn_owner_map_t){.plan = plan, .period = 1, .roots = plan->ranks, .cycle = 1};
    if (weights != NULL && owner_map_weigh(map, weights) != WN_OK) {
        wn_owner_map_cleanup(map);
        return WN_ERR_NO_MEMORY;
    }
    for (int level = 0; level < plan->levels; level++) {
        map->stride[level] = map->period;
        map->period = WN_MIN(map->period * plan->level[level].widest, UINT32_MAX);
    }
    map->period *= owner_map_dithers(map);
    return WN_OK;
}

void wn_owner_map_cleanup(wn_owner_map_t *map)
{
    for (int level = 0; level < WN_PLAN_MAX_LEVELS; level++) {
        free(map->weight[level]);
        map->weight[level] = NULL;
    }
}

/* With n members, k aggregators, and a share f of dense data at the aggregators, a member's link
 * carries f + 2 (1 - f) (n - 1) / n of the buffer and an aggregator's carries f n / k. The dense
 * share makes the two equal, and is everything once k >= n.
 *
 * With sparse inputs most of the traffic is the sums, and a member's link carries each sum about
 * once, whoever adds it. There is then little to gain, and the share k / (k + n) keeps the
 * aggregators' load well below the members'.
 *
 * In both cases the aggregators' turns divide evenly among the aggregators, and the remaining turns
 * evenly among the members. */
void wn_owner_map_add_aggregators(wn_owner_map_t *map, size_t aggregators, wn_agg_share_t agg)
{
    int top = map->plan->levels - 1;
    size_t n = map->plan->level[top].widest;
    size_t k = aggregators;

    wn_assert(k > 0 && agg != WN_AGG_SHARE_NONE, "%zu aggregators with share %d", k, agg);
    map->aggregators = k;
    map->aggregated_turns = k >= n ? k : agg == WN_AGG_SHARE_DENSE ? 2 * k * (n - 1) : k * n;
    map->cycle = map->aggregated_turns + (k >= n ? 0 : n * (agg == WN_AGG_SHARE_DENSE ? n - k : n));
    map->period = map->stride[top] * map->cycle * owner_map_dithers(map);
}

/* Divides a range of @points among the group's members by weight, and returns the position of the
 * member that gets @point. Returns -1 if no member has any weight. */
static int group_find(const wn_owner_map_t *map, int level, int group, size_t point, size_t points)
{
    const uint32_t *weight = map->weight[level];
    int size = wn_plan_group_size(map->plan, level, group);
    uint64_t total = 0;
    uint64_t below = 0;

    for (int i = 0; i < size; i++) {
        total += weight[wn_plan_member(map->plan, level, group, i)];
    }
    for (int i = 0; i < size; i++) {
        below += weight[wn_plan_member(map->plan, level, group, i)];
        if ((2 * point + 1) * total < 2 * points * below) {
            return i;
        }
    }
    return -1;
}

int wn_owner_map_parent(const wn_owner_map_t *map, int level, int group, size_t chunk)
{
    size_t size = wn_plan_group_size(map->plan, level, group);
    size_t widest = map->plan->level[level].widest;
    size_t steps = WN_COUNT_OF(dither);
    size_t turn = chunk / map->stride[level];

    if (level == map->plan->levels - 1 && map->aggregators > 0) {
        size_t aggregated = turn * map->aggregated_turns / map->cycle;

        if ((turn + 1) * map->aggregated_turns / map->cycle > aggregated) {
            return (int)(size + aggregated % map->aggregators);
        }
        turn -= aggregated;
    }

    size_t point = turn % widest * steps + dither[turn / widest % steps];
    int found =
        map->weight[level] != NULL ? group_find(map, level, group, point, widest * steps) : -1;
    int parent = found >= 0 ? found : (int)(point * size / (widest * steps));

    wn_assert((size_t)parent < size, "chunk %zu goes to member %d of %zu, in group %d of level %d",
              chunk, parent, size, group, level);
    return parent;
}

int wn_owner_map_leader(const wn_owner_map_t *map, int level, int group, int position, size_t chunk)
{
    const wn_plan_t *plan = map->plan;
    int size = wn_plan_group_size(plan, level, group);

    if (position >= size) {
        wn_assert(level == plan->levels - 1 && (size_t)(position - size) < map->aggregators,
                  "level %d has no position %d, with %d members and %zu aggregators", level,
                  position, size, map->aggregators);
        return plan->ranks + position - size;
    }

    int member = wn_plan_member(plan, level, group, position);
    while (level-- > 0) {
        member =
            wn_plan_member(plan, level, member, wn_owner_map_parent(map, level, member, chunk));
    }
    return member;
}
