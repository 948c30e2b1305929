#include "agg/plan.h"

#include "base/util.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A group narrower than its level's widest has fewer members than the level's digit has values.
 * Its boundaries between members shift by these eighths from one turn to the next, which evens
 * out their shares and still leaves each member next to only two of a sibling's. */
static const unsigned dither[] = {0, 4, 2, 6, 1, 5, 3, 7};

/* The ranks or groups that share a host, or at the upper levels all of them. */
typedef struct {
    int items;
    int groups; /* to be made of them */
    int dealt;  /* items given a group so far */
    int open;   /* the group being filled */
} cohort_t;

static size_t power(size_t base, int exponent)
{
    size_t result = 1;

    while (exponent-- > 0) {
        result *= base;
    }
    return result;
}

/* How many groups to make of @items: as few levels as the radix allows, of about equal width, and
 * groups of equal size where there is such a divisor. */
static int count_groups(int items, int radix)
{
    int depth = 1;
    int width = 1;

    while (power(radix, depth) < (size_t)items) {
        depth++;
    }
    while (power(width, depth) < (size_t)items) {
        width++;
    }
    for (int even = width; even <= radix; even++) {
        if (items % even == 0) {
            return items / even;
        }
    }
    return (int)wn_div_up(items, width);
}

/* Fills level->group_of, keeping cohorts apart. Groups are numbered by their lowest members. */
static void level_deal(wn_plan_level_t *level, int items, const int *cohort_of, cohort_t *cohorts,
                       int radix)
{
    for (int i = 0; i < items; i++) {
        cohorts[cohort_of[i]].items++;
    }
    for (int i = 0; i < items; i++) {
        cohort_t *cohort = &cohorts[cohort_of[i]];

        if (cohort->dealt == 0) {
            cohort->groups = count_groups(cohort->items, radix);
        }
        if ((int64_t)cohort->dealt++ * cohort->groups % cohort->items < cohort->groups) {
            cohort->open = level->groups++;
        }
        level->group_of[i] = cohort->open;
    }
}

/* Lists each group's members, by a counting sort. */
static void level_index(wn_plan_level_t *level, int items)
{
    for (int i = 0; i < items; i++) {
        level->first[level->group_of[i]]++;
    }
    for (int group = 0, end = 0; group <= level->groups; group++) {
        level->widest = WN_MAX(level->widest, level->first[group]);
        end += level->first[group];
        level->first[group] = end;
    }
    for (int i = items - 1; i >= 0; i--) {
        level->members[--level->first[level->group_of[i]]] = i;
    }
}

/* Adds a level over @items. @cohort_of then describes its groups instead. */
static wn_status_t plan_add_level(wn_plan_t *plan, int items, int *cohort_of, int radix)
{
    if (plan->levels == WN_PLAN_MAX_LEVELS) {
        return WN_ERR_INVALID;
    }

    cohort_t *cohorts = calloc(plan->ranks, sizeof *cohorts);
    int *tables = calloc(3 * (size_t)items + 1, sizeof *tables);
    if (cohorts == NULL || tables == NULL) {
        free(cohorts);
        free(tables);
        return WN_ERR_NO_MEMORY;
    }

    wn_plan_level_t *level = &plan->level[plan->levels++];
    level->group_of = tables;
    level->members = tables + items;
    level->first = level->members + items;
    level_deal(level, items, cohort_of, cohorts, radix);
    level_index(level, items);
    for (int group = 0; group < level->groups; group++) {
        cohort_of[group] = cohort_of[level->members[level->first[group]]];
    }
    free(cohorts);
    return WN_OK;
}

static void plan_set_strides(wn_plan_t *plan)
{
    bool even = true;

    plan->period = 1;
    for (wn_plan_level_t *level = plan->level; level < plan->level + plan->levels; level++) {
        even &= level->first[level->groups] == level->groups * level->widest;
        level->stride = plan->period;
        plan->period *= level->widest;
    }
    if (!even) {
        plan->period *= WN_COUNT_OF(dither);
    }
}

static int count_hosts(int ranks, const int *host_of, int *seen)
{
    int hosts = 0;

    for (int rank = 0; rank < ranks; rank++) {
        hosts += seen[host_of[rank]]++ == 0;
    }
    return hosts;
}

wn_status_t wn_plan_init(wn_plan_t *plan, int ranks, const int *host_of, int radix)
{
    wn_status_t status = WN_OK;

    *plan = (wn_plan_t){.ranks = ranks};
    if (radix < 2 || radix > WN_PLAN_RADIX_MAX) {
        return WN_ERR_INVALID;
    }

    int *cohort_of = calloc(ranks, sizeof *cohort_of);
    if (cohort_of == NULL) {
        return WN_ERR_NO_MEMORY;
    }

    plan->hosts = count_hosts(ranks, host_of, cohort_of);
    memcpy(cohort_of, host_of, ranks * sizeof *cohort_of);
    for (int items = ranks; status == WN_OK && (items > 1 || plan->levels == 0);) {
        if (items <= plan->hosts) {
            memset(cohort_of, 0, items * sizeof *cohort_of);
        }
        status = plan_add_level(plan, items, cohort_of, radix);
        items = status == WN_OK ? plan->level[plan->levels - 1].groups : 0;
    }
    free(cohort_of);
    if (status != WN_OK) {
        wn_plan_cleanup(plan);
        return status;
    }
    plan_set_strides(plan);
    return WN_OK;
}

void wn_plan_cleanup(wn_plan_t *plan)
{
    while (plan->levels > 0) {
        free(plan->level[--plan->levels].group_of);
    }
}

int wn_plan_parent(const wn_plan_t *plan, int level, int group, size_t span)
{
    size_t steps = WN_COUNT_OF(dither);
    size_t widest = plan->level[level].widest;
    size_t tick = span / plan->level[level].stride;
    size_t point = tick % widest * steps + dither[tick / widest % steps];

    return (int)(point * wn_plan_group_size(plan, level, group) / (widest * steps));
}

int wn_plan_speaker(const wn_plan_t *plan, int level, int group, int position, size_t span)
{
    int member = wn_plan_member(plan, level, group, position);

    while (level-- > 0) {
        member = wn_plan_member(plan, level, member, wn_plan_parent(plan, level, member, span));
    }
    return member;
}
