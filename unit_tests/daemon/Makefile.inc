check_PROGRAMS += unit_tests/daemon/test_policy
TESTS += unit_tests/daemon/test_policy
unit_tests_daemon_test_policy_SOURCES = unit_tests/daemon/test_policy.c
unit_tests_daemon_test_policy_CFLAGS = $(UNIT_CFLAGS)
unit_tests_daemon_test_policy_LDADD = agg/daemon/libpolicy.la src/base/libbase.la $(UNIT_LIBS)
