#include "agg/schedule.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    wn_schedule_t *schedule;
    const wn_plan_t *plan;
    int level[WN_PLAN_MAX_LEVELS]; /* of each tier in the plan */
    int group[WN_PLAN_MAX_LEVELS];
    wn_status_t status; /* the first failure; what is built after it is thrown away */
} builder_t;

/* Finds @item in a growing array, or appends it, and gives its index in @index. Returns the
 * array, which may have moved. */
static void *intern(builder_t *builder, void *array, size_t *count, const void *item, size_t size,
                    uint16_t *index)
{
    for (*index = 0; *index < *count; ++*index) {
        if (memcmp((char *)array + *index * size, item, size) == 0) {
            return array;
        }
    }

    char *grown = *count + 1 < WN_NOWHERE ? realloc(array, (*count + 1) * size) : NULL;
    if (grown == NULL) {
        builder->status = WN_ERR_NO_MEMORY;
        return array;
    }
    memcpy(grown + (*count)++ * size, item, size);
    return grown;
}

static void fanout_add(builder_t *builder, wn_fanout_t *fanout, unsigned tier, int position,
                       size_t span)
{
    wn_schedule_t *schedule = builder->schedule;
    wn_neighbour_t neighbour;

    if (fanout->count == WN_FANOUT_MAX) {
        builder->status = WN_ERR_INVALID;
        return;
    }
    memset(&neighbour, 0, sizeof neighbour); /* its padding is compared too */
    neighbour.rank =
        wn_plan_speaker(builder->plan, builder->level[tier], builder->group[tier], position, span);
    neighbour.tier = tier;
    neighbour.position = position;
    schedule->neighbours =
        intern(builder, schedule->neighbours, &schedule->neighbour_count, &neighbour,
               sizeof neighbour, &fanout->neighbours[fanout->count++]);
}

/* Starts after our own position, so that the members do not all send to the same one first. */
static void fanout_add_others(builder_t *builder, wn_fanout_t *fanout, unsigned tier, size_t span)
{
    wn_tier_t group = builder->schedule->tier[tier];

    for (int i = 1; i < group.size; i++) {
        fanout_add(builder, fanout, tier, (group.position + i) % group.size, span);
    }
}

static uint16_t fanout_index(builder_t *builder, const wn_fanout_t *fanout)
{
    wn_schedule_t *schedule = builder->schedule;
    uint16_t index = WN_NOWHERE;

    if (fanout->count > 0) {
        schedule->fanouts = intern(builder, schedule->fanouts, &schedule->fanout_count, fanout,
                                   sizeof *fanout, &index);
    }
    return index;
}

/* Follows @span up from our own input, for as long as we are the one who adds. */
static void route_build(builder_t *builder, wn_course_t course, size_t span, wn_route_t *route)
{
    const wn_schedule_t *schedule = builder->schedule;
    wn_fanout_t down = {.flow = WN_FLOW_DOWN};

    for (unsigned tier = 0; tier < schedule->tiers && route->height == tier; tier++) {
        bool direct = course == WN_COURSE_DIRECT && tier == schedule->tiers - 1;
        int own = schedule->tier[tier].position;
        int parent = direct ? own
                            : wn_plan_parent(builder->plan, builder->level[tier],
                                             builder->group[tier], span);
        wn_fanout_t into = {.flow = direct ? WN_FLOW_ACROSS : WN_FLOW_UP};

        if (parent == own) {
            route->height++;
            fanout_add_others(builder, direct ? &into : &down, tier, span);
        }
        /* The lowest tier reads our input where it lies. */
        if (parent != own || tier > 0) {
            fanout_add(builder, &into, tier, parent, span);
        }
        route->into[tier] = fanout_index(builder, &into);
    }
    route->down = fanout_index(builder, &down);
}

static void course_build(builder_t *builder, wn_course_t course)
{
    wn_schedule_t *schedule = builder->schedule;
    uint16_t *route_of = calloc(schedule->period, sizeof *route_of);

    schedule->route_of[course] = route_of;
    if (route_of == NULL) {
        builder->status = WN_ERR_NO_MEMORY;
        return;
    }
    for (size_t span = 0; span < schedule->period && builder->status == WN_OK; span++) {
        wn_route_t route = {0};

        route_build(builder, course, span, &route);
        schedule->routes = intern(builder, schedule->routes, &schedule->route_count, &route,
                                  sizeof route, &route_of[span]);
    }
}

static void tiers_build(builder_t *builder)
{
    wn_schedule_t *schedule = builder->schedule;
    const wn_plan_t *plan = builder->plan;

    for (int level = 0, member = schedule->rank; level < plan->levels; level++) {
        int group = plan->level[level].group_of[member];
        wn_tier_t tier = {.size = wn_plan_group_size(plan, level, group)};

        while (wn_plan_member(plan, level, group, tier.position) != member) {
            tier.position++;
        }
        /* A lone rank still adds, to turn its -0.0 and its NaNs into those of any other sum. */
        if (tier.size > 1 || plan->ranks == 1) {
            builder->level[schedule->tiers] = level;
            builder->group[schedule->tiers] = group;
            schedule->tier[schedule->tiers++] = tier;
        }
        member = group;
    }
}

wn_status_t wn_schedule_init(wn_schedule_t *schedule, const wn_plan_t *plan, int rank)
{
    builder_t builder = {.schedule = schedule, .plan = plan};

    *schedule = (wn_schedule_t){.rank = rank, .roots = plan->ranks, .period = plan->period};
    schedule->is_on_one_host = plan->hosts == 1;
    tiers_build(&builder);
    /* Between two, an exchange never sends more than the forest does. In a larger group it has
     * every member add everything, which pays only where the wire is the limit. */
    bool is_pair = plan->level[plan->levels - 1].widest == 2;
    schedule->has_trial = plan->levels == 1 && plan->ranks > 2 && plan->hosts == plan->ranks;
    schedule->course = is_pair || schedule->has_trial ? WN_COURSE_DIRECT : WN_COURSE_FOREST;
    course_build(&builder, schedule->course);
    if (schedule->has_trial) {
        course_build(&builder, WN_COURSE_FOREST);
    }
    if (builder.status != WN_OK) {
        wn_schedule_cleanup(schedule);
    }
    return builder.status;
}

void wn_schedule_cleanup(wn_schedule_t *schedule)
{
    for (int course = 0; course < WN_COURSE_COUNT; course++) {
        free(schedule->route_of[course]);
    }
    free(schedule->routes);
    free(schedule->fanouts);
    free(schedule->neighbours);
    memset(schedule, 0, sizeof *schedule);
}
