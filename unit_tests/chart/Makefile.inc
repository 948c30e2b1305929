check_PROGRAMS += unit_tests/chart/test_chart
TESTS += unit_tests/chart/test_chart
unit_tests_chart_test_chart_CFLAGS = $(UNIT_CFLAGS)
unit_tests_chart_test_chart_LDADD = agg/libagg.la src/base/libbase.la $(UNIT_LIBS)
