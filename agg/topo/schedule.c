#include "agg/topo/schedule.h"

#include "base/assert.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    wn_schedule_t *schedule;
    const wn_plan_t *plan;
    wn_owner_map_t map;
    int level[WN_PLAN_MAX_LEVELS]; /* by tier: its level in the plan */
    int group[WN_PLAN_MAX_LEVELS];
    wn_status_t status; /* the first failure; anything built after it is discarded */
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

static uint16_t neighbour_index(builder_t *builder, int rank, unsigned tier, int position)
{
    wn_schedule_t *schedule = builder->schedule;
    wn_neighbour_t neighbour;
    uint16_t index;

    memset(&neighbour, 0, sizeof neighbour); /* its padding is compared too */
    neighbour.rank = rank;
    neighbour.tier = tier;
    neighbour.position = position;
    schedule->neighbours = intern(builder, schedule->neighbours, &schedule->neighbour_count,
                                  &neighbour, sizeof neighbour, &index);
    return index;
}

static void fanout_add(builder_t *builder, wn_fanout_t *fanout, unsigned tier, int position,
                       size_t chunk)
{
    int rank = wn_owner_map_leader(&builder->map, builder->level[tier], builder->group[tier],
                                   position, chunk);

    if (fanout->count == WN_FANOUT_MAX) {
        builder->status = WN_ERR_INVALID;
    } else if (builder->schedule->has_input) {
        fanout->neighbours[fanout->count++] = neighbour_index(builder, rank, tier, position);
    } else {
        fanout->neighbours[fanout->count++] = rank;
    }
}

/* Adds all other members of our group at @tier. The order starts after our own position, so that
 * the members do not all send to the same one first. */
static void fanout_add_others(builder_t *builder, wn_fanout_t *fanout, unsigned tier, size_t chunk)
{
    wn_tier_t group = builder->schedule->tier[tier];

    for (int i = 1; i <= group.size; i++) {
        int position = (group.position + i) % group.size;

        if (position != group.position) {
            fanout_add(builder, fanout, tier, position, chunk);
        }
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

/* Builds the route of @chunk by following it up the tiers, for as long as we are the rank that adds
 * it. */
static void route_build(builder_t *builder, wn_algo_t algo, size_t chunk, wn_route_t *route)
{
    const wn_schedule_t *schedule = builder->schedule;
    wn_fanout_t down = {.flow = WN_FLOW_DOWN};

    for (unsigned tier = 0; tier < schedule->tiers && route->height == tier; tier++) {
        bool direct = algo == WN_ALGO_DIRECT && tier == schedule->tiers - 1;
        int own = schedule->tier[tier].position;
        int parent = direct ? own
                            : wn_owner_map_parent(&builder->map, builder->level[tier],
                                                  builder->group[tier], chunk);
        wn_fanout_t into = {.flow = direct ? WN_FLOW_ACROSS : WN_FLOW_UP};

        if (parent == own) {
            route->height++;
            fanout_add_others(builder, direct ? &into : &down, tier, chunk);
        }
        /* If we add at the lowest tier, our input is read in place and is not sent anywhere. */
        if (schedule->has_input && (parent != own || tier > 0)) {
            fanout_add(builder, &into, tier, parent, chunk);
        }
        route->into[tier] = fanout_index(builder, &into);
    }
    route->down = fanout_index(builder, &down);
}

static void algo_build(builder_t *builder, wn_route_table_t *table, wn_algo_t algo)
{
    wn_schedule_t *schedule = builder->schedule;
    uint16_t *route_of = calloc(table->period, sizeof *route_of);

    table->route_of[algo] = route_of;
    schedule->has_algo[algo] = true;
    if (route_of == NULL) {
        builder->status = WN_ERR_NO_MEMORY;
        return;
    }
    for (size_t chunk = 0; chunk < table->period && builder->status == WN_OK; chunk++) {
        wn_route_t route = {0};

        route_build(builder, algo, chunk, &route);
        schedule->routes = intern(builder, schedule->routes, &schedule->route_count, &route,
                                  sizeof route, &route_of[chunk]);
    }
}

/* Chooses the algorithm. Between two members, the direct exchange never sends more than the tree
 * pipeline. In a larger group it makes every member add everything, which pays only if the network
 * is the bottleneck. The decision to switch in mid-call is based on the ranks' own inputs, so it
 * needs a plan of one level. A pair of members that are themselves groups therefore never switches,
 * and leaves any aggregators idle. */
static void table_choose_algo(wn_route_table_t *table, const wn_plan_t *plan)
{
    bool is_pair = plan->level[plan->levels - 1].widest == 2;

    if (is_pair) {
        table->may_switch = table->uses_aggregators && plan->levels == 1;
    } else {
        table->may_switch = plan->levels == 1 && plan->ranks > 2 && plan->hosts == plan->ranks;
    }
    table->algo = is_pair || table->may_switch ? WN_ALGO_DIRECT : WN_ALGO_TREE;
}

static void table_build(builder_t *builder, wn_route_table_t *table, const wn_class_t *class,
                        wn_agg_share_t agg)
{
    const wn_plan_t *plan = builder->plan;

    if (builder->status != WN_OK ||
        (builder->status = wn_owner_map_init(&builder->map, plan, class->weights)) != WN_OK) {
        return;
    }
    if (agg != WN_AGG_SHARE_NONE) {
        wn_owner_map_add_aggregators(&builder->map, plan->aggregators, agg);
    }
    *table = (wn_route_table_t){.up_to = class->up_to,
                                .cut = {builder->map.roots, class->chunk_max},
                                .period = builder->map.period,
                                .uses_aggregators = agg != WN_AGG_SHARE_NONE};
    if (builder->schedule->has_input) {
        table_choose_algo(table, plan);
    }
    if (table->period > WN_PERIOD_MAX) {
        builder->status = WN_ERR_INVALID;
    } else {
        algo_build(builder, table, table->algo);
    }
    /* With aggregators, any member of the top group may be the parent of any chunk. Building the
     * direct exchange's routes makes all of them our neighbours now, so that a later schedule with
     * aggregators needs no new connections. */
    if (builder->status == WN_OK &&
        (table->may_switch ||
         (plan->may_use_aggregators && !table->uses_aggregators && table->algo == WN_ALGO_TREE))) {
        algo_build(builder, table, table->may_switch ? WN_ALGO_TREE : WN_ALGO_DIRECT);
    }
    wn_owner_map_cleanup(&builder->map);
}

static wn_status_t schedule_finish(builder_t *builder)
{
    const wn_plan_t *plan = builder->plan;

    for (wn_agg_share_t agg = WN_AGG_SHARE_SPARSE;
         agg < WN_AGG_SHARE_COUNT && plan->aggregators > 0; agg++) {
        table_build(builder, &builder->schedule->aggregated[agg - WN_AGG_SHARE_SPARSE],
                    &plan->classes[plan->class_count - 1], agg);
    }
    if (builder->status != WN_OK) {
        wn_schedule_cleanup(builder->schedule);
    }
    return builder->status;
}

/* Finds, for each level, the group that contains @rank, and the position of its member in it. */
static void rank_locate(const wn_plan_t *plan, int rank, int *groups, wn_tier_t *tiers)
{
    wn_assert(rank >= 0 && rank < plan->ranks, "rank %d in a plan for %d", rank, plan->ranks);
    for (int level = 0, member = rank; level < plan->levels; member = groups[level++]) {
        groups[level] = plan->level[level].group_of[member];
        tiers[level] = (wn_tier_t){.size = wn_plan_group_size(plan, level, groups[level])};
        while (wn_plan_member(plan, level, groups[level], tiers[level].position) != member) {
            tiers[level].position++;
        }
    }
}

static void tiers_build(builder_t *builder)
{
    wn_schedule_t *schedule = builder->schedule;
    wn_tier_t tiers[WN_PLAN_MAX_LEVELS];
    int groups[WN_PLAN_MAX_LEVELS];

    rank_locate(builder->plan, schedule->rank, groups, tiers);
    for (int level = 0; level < builder->plan->levels; level++) {
        /* A lone rank still adds, so that its -0.0 and NaNs come out as they do from any other
         * sum. */
        if (tiers[level].size > 1 || builder->plan->ranks == 1) {
            schedule->host_tiers += level < builder->plan->host_levels;
            builder->level[schedule->tiers] = level;
            builder->group[schedule->tiers] = groups[level];
            schedule->tier[schedule->tiers++] = tiers[level];
        }
    }
}

static wn_bearing_t bearing_find(const builder_t *builder, int rank)
{
    wn_tier_t tiers[WN_PLAN_MAX_LEVELS];
    int groups[WN_PLAN_MAX_LEVELS];
    int8_t tier = 0;

    if (rank == builder->schedule->rank) {
        return (wn_bearing_t){.tier = -1};
    }
    rank_locate(builder->plan, rank, groups, tiers);
    while (groups[builder->level[tier]] != builder->group[tier]) {
        tier++;
    }
    return (wn_bearing_t){tier, tiers[builder->level[tier]].position};
}

/* Builds what it takes to send a sum to some neighbours of a fanout and not to others. */
static void selection_build(builder_t *builder)
{
    wn_schedule_t *schedule = builder->schedule;

    schedule->bearings = calloc(schedule->ranks, sizeof *schedule->bearings);
    schedule->alone = calloc(schedule->neighbour_count + 1, sizeof *schedule->alone);
    if (schedule->bearings == NULL || schedule->alone == NULL) {
        builder->status = WN_ERR_NO_MEMORY;
        return;
    }
    for (int rank = 0; rank < schedule->ranks; rank++) {
        schedule->bearings[rank] = bearing_find(builder, rank);
    }
    for (size_t i = 0, count = schedule->fanout_count; i < count; i++) {
        wn_fanout_t fanout = schedule->fanouts[i];

        for (unsigned j = 0; j < fanout.count && fanout.flow != WN_FLOW_UP; j++) {
            schedule->alone[fanout.neighbours[j]][fanout.flow] =
                fanout_index(builder, &(wn_fanout_t){fanout.flow, 1, {fanout.neighbours[j]}});
        }
    }
}

wn_status_t wn_schedule_init(wn_schedule_t *schedule, const wn_plan_t *plan, int rank)
{
    builder_t builder = {.schedule = schedule, .plan = plan};

    wn_assert(plan->class_count > 0, "the plan for %d ranks has no size class", plan->ranks);
    *schedule = (wn_schedule_t){.rank = rank, .ranks = plan->ranks, .has_input = true};
    schedule->is_on_one_host = plan->hosts == 1;
    tiers_build(&builder);
    for (size_t i = 0; i < plan->class_count; i++) {
        table_build(&builder, &schedule->tables[i], &plan->classes[i], WN_AGG_SHARE_NONE);
    }
    schedule->table_count = plan->class_count;
    if (builder.status == WN_OK) {
        selection_build(&builder);
    }

    /* Every aggregator is a neighbour even if we send it no chunk, so that we notice if it
     * fails. */
    for (size_t aggregator = 0; aggregator < plan->aggregators && builder.status == WN_OK;
         aggregator++) {
        unsigned top = schedule->tiers - 1;

        neighbour_index(&builder, plan->ranks + (int)aggregator, top,
                        schedule->tier[top].size + (int)aggregator);
    }
    return schedule_finish(&builder);
}

wn_status_t wn_schedule_init_aggregator(wn_schedule_t *schedule, const wn_plan_t *plan,
                                        int aggregator)
{
    int top = plan->levels - 1;
    int size = wn_plan_group_size(plan, top, 0);
    builder_t builder = {.schedule = schedule, .plan = plan, .level = {top}};
    wn_tier_t tiers[WN_PLAN_MAX_LEVELS];
    int groups[WN_PLAN_MAX_LEVELS];

    *schedule = (wn_schedule_t){.rank = plan->ranks + aggregator,
                                .ranks = plan->ranks,
                                .tiers = 1,
                                .tier = {{size, size + aggregator}}};
    for (int rank = 0; rank < plan->ranks && builder.status == WN_OK; rank++) {
        rank_locate(plan, rank, groups, tiers);
        neighbour_index(&builder, rank, 0, tiers[top].position);
    }
    return schedule_finish(&builder);
}

static void tables_cleanup(wn_route_table_t *tables, size_t count)
{
    for (size_t i = 0; i < count * WN_ALGO_COUNT; i++) {
        free(tables[i / WN_ALGO_COUNT].route_of[i % WN_ALGO_COUNT]);
    }
}

void wn_schedule_cleanup(wn_schedule_t *schedule)
{
    tables_cleanup(schedule->tables, WN_COUNT_OF(schedule->tables));
    tables_cleanup(schedule->aggregated, WN_COUNT_OF(schedule->aggregated));
    free(schedule->alone);
    free(schedule->bearings);
    free(schedule->routes);
    free(schedule->fanouts);
    free(schedule->neighbours);
    memset(schedule, 0, sizeof *schedule);
}

const wn_route_table_t *wn_schedule_table(const wn_schedule_t *schedule, size_t bytes,
                                          wn_agg_share_t share)
{
    const wn_route_table_t *table = schedule->tables;

    if (share != WN_AGG_SHARE_NONE) {
        table = &schedule->aggregated[share - WN_AGG_SHARE_SPARSE];
        wn_assert(table->uses_aggregators, "rank %d has no routes for aggregator share %d",
                  schedule->rank, share);
        return table;
    }
    wn_assert(schedule->table_count > 0, "rank %d has no routes without aggregators",
              schedule->rank);
    while (table + 1 < schedule->tables + schedule->table_count && bytes > table->up_to) {
        table++;
    }
    return table;
}

const char *wn_algo_name(wn_algo_t algo)
{
    return algo == WN_ALGO_DIRECT ? "direct exchange" : "tree pipeline";
}

const char *wn_route_table_algorithm(const wn_route_table_t *table)
{
    return table->may_switch ? "direct exchange while it pays, then tree pipeline"
                             : wn_algo_name(table->algo);
}
