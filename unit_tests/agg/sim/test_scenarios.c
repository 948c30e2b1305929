/* The first seeds of the simulation. ./dev test sim goes on from here. */
#include "unit_tests/agg/sim/campaign.h"
#include "unit_tests/agg/sim/scenario.h"
#include "unit_tests/unit.h"

#include <string.h>

enum { COLLECTIVES = 10000 };

START_TEST(scenarios_keep_the_invariants_and_meet_every_failure)
{
    coverage_t coverage;

    ck_assert(campaign_run((campaign_t){.collectives = COLLECTIVES, .workers = 1}, &coverage));
    coverage_print(&coverage);
    ck_assert_uint_ge(coverage.collectives, COLLECTIVES);
    ck_assert_pstr_eq(coverage_find_gap(&coverage), NULL);
}
END_TEST

/* Or else a seed would not replay its failure. */
START_TEST(a_scenario_does_not_depend_on_those_before_it)
{
    campaign_t campaign = {.collectives = COLLECTIVES / 20, .workers = 1};
    coverage_t together;
    coverage_t apart = {0};

    ck_assert(campaign_run(campaign, &together));
    for (uint64_t seed = together.scenarios; seed-- > 0;) {
        scenario_play(seed, &apart, false);
    }
    ck_assert(memcmp(&apart, &together, sizeof together) == 0);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("simulation");
    TCase *tcase = unit_case(suite, "scenarios");

    tcase_add_test(tcase, scenarios_keep_the_invariants_and_meet_every_failure);
    tcase_add_test(tcase, a_scenario_does_not_depend_on_those_before_it);
    return suite;
}
