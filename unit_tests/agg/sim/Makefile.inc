check_LTLIBRARIES += unit_tests/agg/sim/libscenario.la
unit_tests_agg_sim_libscenario_la_SOURCES = \
    unit_tests/agg/sim/campaign.c unit_tests/agg/sim/campaign.h \
    unit_tests/agg/sim/draw.c unit_tests/agg/sim/draw.h \
    unit_tests/agg/sim/coverage.c unit_tests/agg/sim/coverage.h \
    unit_tests/agg/sim/scenario.c unit_tests/agg/sim/scenario.h \
    unit_tests/agg/sim/replay.c unit_tests/agg/sim/replay.h \
    unit_tests/agg/sim/world.c unit_tests/agg/sim/world.h
unit_tests_agg_sim_libscenario_la_CFLAGS = $(BASE_CFLAGS)

agg_scenario_libs = unit_tests/agg/sim/libscenario.la unit_tests/agg/libheap.la $(agg_sim_libs)
agg_scenario_wraps = $(agg_wrap_allocations) \
    -Wl,--wrap=clock_gettime,--wrap=wn_log,--wrap=wn_send_queue_has_credit

check_PROGRAMS += unit_tests/agg/sim/scenarios unit_tests/agg/sim/test_scenarios
TESTS += unit_tests/agg/sim/test_scenarios

unit_tests_agg_sim_scenarios_SOURCES = unit_tests/agg/sim/main.c
unit_tests_agg_sim_scenarios_CFLAGS = $(BASE_CFLAGS)
unit_tests_agg_sim_scenarios_LDADD = $(agg_scenario_libs)
unit_tests_agg_sim_scenarios_LDFLAGS = $(agg_scenario_wraps)

unit_tests_agg_sim_test_scenarios_SOURCES = unit_tests/agg/sim/test_scenarios.c
unit_tests_agg_sim_test_scenarios_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_sim_test_scenarios_LDADD = $(agg_scenario_libs) $(UNIT_LIBS)
unit_tests_agg_sim_test_scenarios_LDFLAGS = $(agg_scenario_wraps)
