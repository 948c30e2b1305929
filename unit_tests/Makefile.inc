if HAVE_CHECK
UNIT_CFLAGS = $(BASE_CFLAGS) $(CHECK_CFLAGS)
UNIT_LIBS = unit_tests/libmain.la $(CHECK_LIBS)

check_LTLIBRARIES += unit_tests/libmain.la
unit_tests_libmain_la_SOURCES = unit_tests/half.h unit_tests/main.c unit_tests/unit.h
unit_tests_libmain_la_CFLAGS = $(UNIT_CFLAGS)

include unit_tests/base/Makefile.inc
include unit_tests/codec/Makefile.inc
include unit_tests/plan_file/Makefile.inc
include unit_tests/planner/Makefile.inc
include unit_tests/cuda/Makefile.inc
include unit_tests/net/Makefile.inc
include unit_tests/sparsify/Makefile.inc
include unit_tests/agg/Makefile.inc
include unit_tests/control/Makefile.inc
include unit_tests/daemon/Makefile.inc
include unit_tests/probe/Makefile.inc
include unit_tests/tools/Makefile.inc
endif
