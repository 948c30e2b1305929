check_PROGRAMS += unit_tests/planner/test_planner
TESTS += unit_tests/planner/test_planner
unit_tests_planner_test_planner_CFLAGS = $(UNIT_CFLAGS)
unit_tests_planner_test_planner_LDADD = tools/planner/libplanner.la \
    agg/libagg.la src/base/libbase.la $(UNIT_LIBS)
