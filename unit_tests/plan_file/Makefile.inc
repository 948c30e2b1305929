check_PROGRAMS += unit_tests/plan_file/test_plan_file
TESTS += unit_tests/plan_file/test_plan_file
unit_tests_plan_file_test_plan_file_CFLAGS = $(UNIT_CFLAGS)
unit_tests_plan_file_test_plan_file_LDADD = agg/libagg.la src/base/libbase.la $(UNIT_LIBS)
