/* The model against the real owner map, and the plans that the search finds. */
#include "agg/proto/wire.h"
#include "agg/topo/owner_map.h"
#include "tools/planner/model.h"
#include "tools/planner/search.h"
#include "unit_tests/unit.h"

#include <stdio.h>
#include <stdlib.h>

static wn_topology_t topology;
static wn_proposal_t proposal;

/* Hosts go to the racks in turn. Rates jitter by up to @percent. */
static void plan_cluster(int hosts, int racks, int percent)
{
    uint64_t seed = hosts;
    wn_cause_t cause;
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);

    fputs("{\"format\": \"winnow-topology\", \"version\": 1, \"hosts\": [", stream);
    for (int i = 0; i < hosts; i++) {
        fprintf(stream, "%s{\"name\": \"h%d\", \"link_mbit\": %f}", i > 0 ? "," : "", i,
                9.55 * (100 - percent + (int)unit_below(&seed, 2 * percent + 1)));
    }
    fputs("], \"switches\": [", stream);
    for (int rack = 0; rack < racks; rack++) {
        fprintf(stream, "%s{\"uplink_mbit\": 240, \"hosts\": [", rack > 0 ? "," : "");
        for (int i = rack; i < hosts; i += racks) {
            fprintf(stream, "%s\"h%d\"", i > rack ? "," : "", i);
        }
        fputs("]}", stream);
    }
    fputs("]}", stream);
    fclose(stream);
    ck_assert_msg(wn_topology_parse(&topology, "t.json", text, size, &cause), "%s", cause.text);
    ck_assert(wn_proposal_search(&proposal, &topology, false));
    free(text);
}

static void clean_up(void)
{
    wn_proposal_cleanup(&proposal);
    wn_topology_cleanup(&topology);
}

START_TEST(jitter_leaves_the_default_plan)
{
    plan_cluster(1 + 3 * _i, 0, 20);
    ck_assert(proposal.is_default);
    ck_assert_ptr_null(proposal.plan.classes[0].weights);
}
END_TEST

START_TEST(a_large_cluster_is_grouped_by_rack)
{
    const wn_plan_t *plan = &proposal.plan;

    plan_cluster(1024, 32, 10);
    for (int host = 0; host < plan->ranks; host++) {
        ck_assert_int_eq(wn_plan_member(plan, 0, plan->level[0].group_of[host], 0) % 32, host % 32);
    }
    ck_assert_double_lt(4 * proposal.prediction[3].time, proposal.prediction[3].default_time);
}
END_TEST

START_TEST(loads_are_those_of_the_owner_map)
{
    enum { HOSTS = 22, ROOTS = 16, RACKS = 3, CHUNKS = 40 * ROOTS, CHUNK = WN_WIRE_CHUNK_MIN };
    static wn_model_t model = {.topology = &topology};
    uint8_t weights[HOSTS] = {0};
    double link[HOSTS] = {0};
    double uplink[RACKS] = {0};
    int host_of[HOSTS];
    wn_plan_t plan;
    wn_owner_map_t map;

    plan_cluster(HOSTS, RACKS, 0);
    for (int host = 0; host < HOSTS; host++) {
        host_of[host] = host;
        weights[host] = host < ROOTS ? 1 + host % 5 : 0;
    }
    ck_assert_int_eq(wn_plan_init(&plan, HOSTS, host_of, 2 + _i), WN_OK);
    ck_assert_int_eq(wn_owner_map_init(&map, &plan, weights), WN_OK);
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        for (int level = 0; level < plan.levels; level++) {
            for (int group = 0; group < plan.level[level].groups; group++) {
                int parent = wn_owner_map_parent(&map, level, group, chunk);
                int to = wn_owner_map_leader(&map, level, group, parent, chunk);

                for (int i = 0; i < wn_plan_group_size(&plan, level, group); i++) {
                    int from = wn_owner_map_leader(&map, level, group, i, chunk);

                    link[from] += from != to;
                    link[to] += from != to;
                    uplink[from % RACKS] += from % RACKS != to % RACKS;
                    uplink[to % RACKS] += from % RACKS != to % RACKS;
                }
            }
        }
    }
    wn_model_predict(&model, &plan, &(wn_class_t){0, CHUNK, weights}, (size_t)CHUNKS * CHUNK, 1);
    for (int host = 0; host < HOSTS; host++) {
        ck_assert_double_eq_tol(model.link[host].out, link[host] * CHUNK, 1);
        ck_assert_double_eq_tol(model.uplink[topology.hosts[host].behind].in,
                                uplink[host % RACKS] * CHUNK, 1);
    }
    wn_owner_map_cleanup(&map);
    wn_plan_cleanup(&plan);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("planner");
    TCase *tests = unit_case(suite, "planner");

    tcase_add_checked_fixture(tests, NULL, clean_up);
    tcase_add_loop_test(tests, jitter_leaves_the_default_plan, 0, 25);
    tcase_add_test(tests, a_large_cluster_is_grouped_by_rack);
    tcase_add_loop_test(tests, loads_are_those_of_the_owner_map, 0, 7);
    return suite;
}
