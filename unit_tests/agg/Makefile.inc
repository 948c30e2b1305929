# The in-memory cluster needs no Check, so that other programs can link it too.
check_LTLIBRARIES += unit_tests/agg/libsim.la unit_tests/agg/libtrial.la
unit_tests_agg_libsim_la_SOURCES = \
    unit_tests/agg/cluster.c unit_tests/agg/cluster.h \
    unit_tests/agg/network.c unit_tests/agg/network.h \
    unit_tests/agg/oracle.c unit_tests/agg/oracle.h \
    unit_tests/agg/support.h
unit_tests_agg_libsim_la_CFLAGS = $(BASE_CFLAGS)
unit_tests_agg_libtrial_la_SOURCES = unit_tests/agg/trial.c unit_tests/agg/trial.h
unit_tests_agg_libtrial_la_CFLAGS = $(UNIT_CFLAGS)

agg_test_libs = \
    unit_tests/agg/libtrial.la unit_tests/agg/libsim.la \
    agg/libagg.la src/codec/libcodec.la src/base/libbase.la $(UNIT_LIBS)
agg_tests = \
    unit_tests/agg/test_engine
check_PROGRAMS += $(agg_tests)
TESTS += $(agg_tests)

unit_tests_agg_test_engine_SOURCES = unit_tests/agg/test_engine.c
unit_tests_agg_test_engine_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_engine_LDADD = $(agg_test_libs)
