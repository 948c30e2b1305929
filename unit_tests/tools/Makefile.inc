check_PROGRAMS += unit_tests/tools/test_cli
TESTS += unit_tests/tools/test_cli
unit_tests_tools_test_cli_SOURCES = unit_tests/tools/test_cli.c $(base_test_said)
unit_tests_tools_test_cli_CFLAGS = $(UNIT_CFLAGS)
unit_tests_tools_test_cli_LDADD = tools/common/libcommon.la $(base_test_libs)
