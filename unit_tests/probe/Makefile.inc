check_PROGRAMS += unit_tests/probe/test_infer
TESTS += unit_tests/probe/test_infer
unit_tests_probe_test_infer_CFLAGS = $(UNIT_CFLAGS)
unit_tests_probe_test_infer_LDADD = tools/probe/libinfer.la $(UNIT_LIBS)
