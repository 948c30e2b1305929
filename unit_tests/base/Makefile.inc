base_test_libs = src/base/libbase.la $(UNIT_LIBS)
base_test_said = unit_tests/base/said.c unit_tests/base/said.h
base_tests = \
    unit_tests/base/test_overlay \
    unit_tests/base/test_json \
    unit_tests/base/test_settings \
    unit_tests/base/test_settings_file \
    unit_tests/base/test_value \
    unit_tests/base/test_workers
check_PROGRAMS += $(base_tests)
TESTS += $(base_tests)

unit_tests_base_test_overlay_SOURCES = unit_tests/base/test_overlay.c
unit_tests_base_test_overlay_CFLAGS = $(UNIT_CFLAGS)
unit_tests_base_test_overlay_LDADD = $(base_test_libs)

unit_tests_base_test_json_SOURCES = unit_tests/base/test_json.c
unit_tests_base_test_json_CFLAGS = $(UNIT_CFLAGS)
unit_tests_base_test_json_LDADD = $(base_test_libs)

unit_tests_base_test_settings_SOURCES = unit_tests/base/test_settings.c $(base_test_said)
unit_tests_base_test_settings_CFLAGS = $(UNIT_CFLAGS)
unit_tests_base_test_settings_LDADD = $(base_test_libs)

unit_tests_base_test_settings_file_SOURCES = unit_tests/base/test_settings_file.c $(base_test_said)
unit_tests_base_test_settings_file_CFLAGS = $(UNIT_CFLAGS)
unit_tests_base_test_settings_file_LDADD = $(base_test_libs) -linih

unit_tests_base_test_value_SOURCES = unit_tests/base/test_value.c
unit_tests_base_test_value_CFLAGS = $(UNIT_CFLAGS)
unit_tests_base_test_value_LDADD = $(base_test_libs)

unit_tests_base_test_workers_SOURCES = unit_tests/base/test_workers.c
unit_tests_base_test_workers_CFLAGS = $(UNIT_CFLAGS)
unit_tests_base_test_workers_LDADD = $(base_test_libs)
