control_test_libs = agg/control/libcontrol.la src/base/libbase.la $(UNIT_LIBS)
control_tests = \
    unit_tests/control/test_client \
    unit_tests/control/test_frame \
    unit_tests/control/test_token
check_PROGRAMS += $(control_tests)
TESTS += $(control_tests)

unit_tests_control_test_client_SOURCES = unit_tests/control/test_client.c
unit_tests_control_test_client_CFLAGS = $(UNIT_CFLAGS)
unit_tests_control_test_client_LDADD = $(control_test_libs)

unit_tests_control_test_frame_SOURCES = unit_tests/control/test_frame.c
unit_tests_control_test_frame_CFLAGS = $(UNIT_CFLAGS)
unit_tests_control_test_frame_LDADD = $(control_test_libs)

unit_tests_control_test_token_SOURCES = unit_tests/control/test_token.c
unit_tests_control_test_token_CFLAGS = $(UNIT_CFLAGS)
unit_tests_control_test_token_LDADD = $(control_test_libs)
