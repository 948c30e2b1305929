#include "agg/deal.h"

#include "base/util.h"

#include <stdlib.h>

/* A group narrower than its level's widest has fewer members than the level's digit has values.
 * Its boundaries between members shift by these eighths from one turn to the next, which evens
 * out their shares and still leaves each member next to only two of a sibling's. The same gives
 * weights a finer grain. */
static const unsigned dither[] = {0, 4, 2, 6, 1, 5, 3, 7};

static size_t deal_dithers(const wn_deal_t *deal)
{
    const wn_plan_t *plan = deal->plan;
    bool is_even = deal->weight[0] == NULL;

    for (const wn_plan_level_t *level = plan->level; level < plan->level + plan->levels; level++) {
        is_even &= level->first[level->groups] == level->groups * level->widest;
    }
    return is_even ? 1 : WN_COUNT_OF(dither);
}

/* A group weighs as much as its members. */
static wn_status_t deal_weigh(wn_deal_t *deal, const uint8_t *weights)
{
    const wn_plan_t *plan = deal->plan;

    for (int level = 0; level < plan->levels; level++) {
        if ((deal->weight[level] = calloc(plan->ranks, sizeof(uint32_t))) == NULL) {
            return WN_ERR_NO_MEMORY;
        }
    }
    deal->roots = 0;
    for (int rank = 0; rank < plan->ranks; rank++) {
        deal->roots += weights[rank] > 0;
        for (int level = 0, member = rank; level < plan->levels; level++) {
            deal->weight[level][member] += weights[rank];
            member = plan->level[level].group_of[member];
        }
    }
    deal->roots = deal->roots > 0 ? deal->roots : (size_t)plan->ranks;
    return WN_OK;
}

wn_status_t wn_deal_init(wn_deal_t *deal, const wn_plan_t *plan, const uint8_t *weights)
{
    *deal = (wn_deal_t){.plan = plan, .period = 1, .roots = plan->ranks, .cycle = 1};
    if (weights != NULL && deal_weigh(deal, weights) != WN_OK) {
        wn_deal_cleanup(deal);
        return WN_ERR_NO_MEMORY;
    }
    for (int level = 0; level < plan->levels; level++) {
        deal->stride[level] = deal->period;
        deal->period = WN_MIN(deal->period * plan->level[level].widest, UINT32_MAX);
    }
    deal->period *= deal_dithers(deal);
    return WN_OK;
}

void wn_deal_cleanup(wn_deal_t *deal)
{
    for (int level = 0; level < WN_PLAN_MAX_LEVELS; level++) {
        free(deal->weight[level]);
        deal->weight[level] = NULL;
    }
}

/* With n members, k aggregators and a share f of dense data, a member's link carries
 * f + 2 (1 - f) (n - 1) / n of the buffer and an aggregator's f n / k. Where the sums are what
 * counts, a member's carries each about once, whoever adds it; so there is little to gain, and
 * k / (k + n) keeps the aggregators well under that. In both cases the turns that are left go
 * evenly among the members, and the others among the aggregators. */
void wn_deal_aid(wn_deal_t *deal, size_t aggregators, wn_aid_t aid)
{
    int top = deal->plan->levels - 1;
    size_t n = deal->plan->level[top].widest;
    size_t k = aggregators;

    deal->aggregators = k;
    deal->aided_turns = k >= n ? k : aid == WN_AID_DENSE ? 2 * k * (n - 1) : k * n;
    deal->cycle = deal->aided_turns + (k >= n ? 0 : n * (aid == WN_AID_DENSE ? n - k : n));
    deal->period = deal->stride[top] * deal->cycle * deal_dithers(deal);
}

/* The member whose part of the group's weight holds @point, of @points. -1 if none has weight. */
static int group_find(const wn_deal_t *deal, int level, int group, size_t point, size_t points)
{
    const uint32_t *weight = deal->weight[level];
    int size = wn_plan_group_size(deal->plan, level, group);
    uint64_t total = 0;
    uint64_t below = 0;

    for (int i = 0; i < size; i++) {
        total += weight[wn_plan_member(deal->plan, level, group, i)];
    }
    for (int i = 0; i < size; i++) {
        below += weight[wn_plan_member(deal->plan, level, group, i)];
        if ((2 * point + 1) * total < 2 * points * below) {
            return i;
        }
    }
    return -1;
}

int wn_deal_parent(const wn_deal_t *deal, int level, int group, size_t span)
{
    size_t size = wn_plan_group_size(deal->plan, level, group);
    size_t widest = deal->plan->level[level].widest;
    size_t steps = WN_COUNT_OF(dither);
    size_t turn = span / deal->stride[level];

    if (level == deal->plan->levels - 1 && deal->aggregators > 0) {
        size_t aided = turn * deal->aided_turns / deal->cycle;

        if ((turn + 1) * deal->aided_turns / deal->cycle > aided) {
            return (int)(size + aided % deal->aggregators);
        }
        turn -= aided;
    }

    size_t point = turn % widest * steps + dither[turn / widest % steps];
    int found =
        deal->weight[level] != NULL ? group_find(deal, level, group, point, widest * steps) : -1;
    return found >= 0 ? found : (int)(point * size / (widest * steps));
}

int wn_deal_speaker(const wn_deal_t *deal, int level, int group, int position, size_t span)
{
    const wn_plan_t *plan = deal->plan;
    int size = wn_plan_group_size(plan, level, group);

    if (position >= size) {
        return plan->ranks + position - size;
    }

    int member = wn_plan_member(plan, level, group, position);
    while (level-- > 0) {
        member = wn_plan_member(plan, level, member, wn_deal_parent(deal, level, member, span));
    }
    return member;
}
