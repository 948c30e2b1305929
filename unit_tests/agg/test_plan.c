/* Plans, and the schedules that ranks take from them. */
#include "base/util.h"
#include "unit_tests/agg/support/cluster.h"
#include "unit_tests/agg/support/support.h"
#include "unit_tests/unit.h"

/* An even owner map holds no memory. */
static wn_owner_map_t owner_map_make(const wn_plan_t *plan)
{
    wn_owner_map_t map;

    ck_assert_int_eq(wn_owner_map_init(&map, plan, NULL), WN_OK);
    return map;
}

static void plan_make(wn_plan_t *plan, int ranks, sim_layout_t layout, int radix)
{
    int *host_of = sim_hosts(layout, ranks);

    ck_assert_int_eq(wn_plan_init(plan, ranks, host_of, radix), WN_OK);
    free(host_of);
}

/* Members rise within a group, so none is listed twice; and groups rise by their lowest. */
static bool level_is_partition(const wn_plan_t *plan, int level, int items, int radix)
{
    bool is_sound = true;

    for (int group = 0, lowest = -1; group < plan->level[level].groups; group++) {
        int size = wn_plan_group_size(plan, level, group);

        is_sound &= size >= 1 && size <= radix && size <= plan->level[level].widest;
        for (int i = 0, previous = lowest; i < size; i++) {
            int member = wn_plan_member(plan, level, group, i);

            is_sound &= member > previous && plan->level[level].group_of[member] == group;
            previous = member;
        }
        lowest = wn_plan_member(plan, level, group, 0);
        items -= size;
    }
    return is_sound && items == 0;
}

static bool plan_is_tree(const wn_plan_t *plan, int radix)
{
    int items = plan->ranks;

    for (int level = 0; level < plan->levels; items = plan->level[level++].groups) {
        if (!level_is_partition(plan, level, items, radix)) {
            return false;
        }
    }
    return items == 1;
}

START_TEST(each_member_is_in_one_group_a_level)
{
    for (int ranks = 1; ranks <= 1024; ranks += 1 + ranks / 40) {
        for (int radix = 2; radix <= WN_PLAN_RADIX; radix += 3) {
            wn_plan_t plan;

            plan_make(&plan, ranks, _i, radix);
            ck_assert_msg(plan_is_tree(&plan, radix), "%d ranks, radix %d", ranks, radix);
            wn_plan_cleanup(&plan);
        }
    }
}
END_TEST

START_TEST(the_lowest_groups_keep_to_their_hosts)
{
    static const int host_of[] = {5, 2, 5, 0, 2, 5, 0, 6};
    static const int group_of[] = {0, 1, 0, 2, 1, 0, 2, 3};
    wn_plan_t plan;

    ck_assert_int_eq(wn_plan_init(&plan, WN_COUNT_OF(host_of), host_of, WN_PLAN_RADIX), WN_OK);
    ck_assert_int_eq(plan.levels, 2);
    ck_assert_mem_eq(plan.level[0].group_of, group_of, sizeof group_of);
    wn_plan_cleanup(&plan);
}
END_TEST

START_TEST(too_deep_a_plan_is_refused)
{
    int ranks = (1 << WN_PLAN_MAX_LEVELS) + 1;
    int *host_of = sim_hosts(SIM_FLAT, ranks);
    wn_plan_t plan;

    ck_assert_int_eq(wn_plan_init(&plan, ranks, host_of, 2), WN_ERR_INVALID);
    free(host_of);
}
END_TEST

/* The most and the fewest chunks of a period that any rank is the root of. */
static void roots_count(int ranks, size_t *fewest, size_t *most)
{
    size_t *roots = sim_zeros(ranks, sizeof *roots);
    wn_plan_t plan;

    plan_make(&plan, ranks, SIM_FLAT, WN_PLAN_RADIX);
    wn_owner_map_t map = owner_map_make(&plan);
    for (size_t chunk = 0; chunk < map.period; chunk++) {
        int top = plan.levels - 1;

        roots[wn_owner_map_leader(&map, top, 0, wn_owner_map_parent(&map, top, 0, chunk), chunk)]++;
    }
    *fewest = *most = roots[0];
    for (int rank = 1; rank < ranks; rank++) {
        *fewest = WN_MIN(*fewest, roots[rank]);
        *most = WN_MAX(*most, roots[rank]);
    }
    wn_plan_cleanup(&plan);
    free(roots);
}

START_TEST(roots_are_dealt_evenly)
{
    static const int regular[] = {1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 64, 256, 512, 1024};
    size_t fewest, most;

    for (size_t i = 0; i < WN_COUNT_OF(regular); i++) {
        roots_count(regular[i], &fewest, &most);
        ck_assert_uint_eq(fewest, 1);
        ck_assert_uint_eq(most, 1);
    }
    /* A member of a narrow group does more than one of a wide group, and this compounds. */
    for (int ranks = 9; ranks <= 1024; ranks++) {
        size_t ratio = ranks <= 64 ? 2 : 4;

        roots_count(ranks, &fewest, &most);
        ck_assert_msg(most <= ratio * fewest, "%d ranks: %zu to %zu chunks", ranks, fewest, most);
    }
}
END_TEST

/* Counts the chunks that cross between hosts for one group: up from each member, and back. */
static void group_load(const wn_owner_map_t *map, const int *host_of, int level, int group,
                       size_t chunk, size_t *load)
{
    int parent = wn_owner_map_parent(map, level, group, chunk);
    int owner = host_of[wn_owner_map_leader(map, level, group, parent, chunk)];

    for (int i = 0; i < wn_plan_group_size(map->plan, level, group); i++) {
        int member = host_of[wn_owner_map_leader(map, level, group, i, chunk)];

        load[member] += member != owner;
        load[owner] += member != owner;
    }
}

/* What the busiest host sends of dense data in a period, over what a ring of the hosts would. */
static double busiest_link(int ranks, sim_layout_t layout)
{
    int *host_of = sim_hosts(layout, ranks);
    size_t *load = sim_zeros(ranks, sizeof *load);
    size_t most = 0;
    wn_plan_t plan;

    plan_make(&plan, ranks, layout, WN_PLAN_RADIX);
    wn_owner_map_t map = owner_map_make(&plan);
    for (size_t chunk = 0; chunk < map.period; chunk++) {
        for (int level = 0; level < plan.levels; level++) {
            for (int group = 0; group < plan.level[level].groups; group++) {
                group_load(&map, host_of, level, group, chunk, load);
            }
        }
    }
    for (int host = 0; host < plan.hosts; host++) {
        most = WN_MAX(most, load[host]);
    }

    double ring = 2.0 * (double)map.period * (plan.hosts - 1) / plan.hosts;
    wn_plan_cleanup(&plan);
    free(load);
    free(host_of);
    return (double)most / ring;
}

/* Uneven roots do not make uneven links: a narrow group saves its members what it costs them
 * higher up. */
START_TEST(no_host_sends_much_more_than_in_a_ring)
{
    static const sim_layout_t layouts[] = {SIM_FLAT, SIM_BY_HOST, SIM_INTERLEAVED, SIM_UNEVEN};

    for (int ranks = 5; ranks <= 140; ranks += 1 + ranks / 64 * 6) {
        double load = busiest_link(ranks, layouts[_i]);

        ck_assert_msg(load <= 1.15, "%d ranks: %.3f times a ring's bytes", ranks, load);
    }
}
END_TEST

static bool schedule_knows(const wn_schedule_t *schedule, int rank)
{
    for (size_t i = 0; i < schedule->neighbour_count; i++) {
        if (schedule->neighbours[i].rank == rank) {
            return true;
        }
    }
    return false;
}

static bool neighbours_are_mutual(const wn_plan_t *plan)
{
    wn_schedule_t *schedules = sim_zeros(plan->ranks, sizeof *schedules);
    bool is_mutual = true;

    for (int rank = 0; rank < plan->ranks; rank++) {
        is_mutual &= wn_schedule_init(&schedules[rank], plan, rank) == WN_OK;
    }
    for (int rank = 0; rank < plan->ranks; rank++) {
        for (size_t i = 0; i < schedules[rank].neighbour_count; i++) {
            is_mutual &= schedule_knows(&schedules[schedules[rank].neighbours[i].rank], rank);
        }
    }
    for (int rank = 0; rank < plan->ranks; rank++) {
        wn_schedule_cleanup(&schedules[rank]);
    }
    free(schedules);
    return is_mutual;
}

START_TEST(neighbours_know_each_other)
{
    static const int radixes[] = {2, 3, WN_PLAN_RADIX};

    for (int ranks = 1; ranks <= 70; ranks += 1 + ranks / 6) {
        for (size_t i = 0; i < WN_COUNT_OF(radixes); i++) {
            wn_plan_t plan;

            plan_make(&plan, ranks, _i, radixes[i]);
            ck_assert_msg(neighbours_are_mutual(&plan), "%d ranks, radix %d", ranks, radixes[i]);
            wn_plan_cleanup(&plan);
        }
    }
}
END_TEST

START_TEST(neighbours_grow_with_the_logarithm)
{
    uint64_t random = 1;

    for (int ranks = 2; ranks <= 1024; ranks++) {
        size_t depth = 1 + (ranks > 8) + (ranks > 64) + (ranks > 512);
        int rank = (int)unit_below(&random, ranks);
        wn_schedule_t schedule;
        wn_plan_t plan;

        plan_make(&plan, ranks, SIM_FLAT, WN_PLAN_RADIX);
        ck_assert_int_eq(wn_schedule_init(&schedule, &plan, rank), WN_OK);
        ck_assert_msg(schedule.neighbour_count <= 2 * depth * WN_PLAN_RADIX,
                      "rank %d of %d has %zu", rank, ranks, schedule.neighbour_count);
        wn_schedule_cleanup(&schedule);
        wn_plan_cleanup(&plan);
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("plan");
    TCase *plans = unit_case(suite, "plans");
    TCase *schedules = unit_case(suite, "schedules");

    tcase_add_loop_test(plans, each_member_is_in_one_group_a_level, 0, SIM_LAYOUT_COUNT);
    tcase_add_test(plans, the_lowest_groups_keep_to_their_hosts);
    tcase_add_test(plans, too_deep_a_plan_is_refused);
    tcase_add_test(plans, roots_are_dealt_evenly);
    tcase_add_loop_test(plans, no_host_sends_much_more_than_in_a_ring, 0, 4);
    tcase_add_loop_test(schedules, neighbours_know_each_other, 0, SIM_LAYOUT_COUNT);
    tcase_add_test(schedules, neighbours_grow_with_the_logarithm);
    return suite;
}
