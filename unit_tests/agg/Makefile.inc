# The in-memory cluster needs no Check, so that other programs can link it too.
check_LTLIBRARIES += unit_tests/agg/libsim.la
unit_tests_agg_libsim_la_SOURCES = \
    unit_tests/agg/aid.c unit_tests/agg/aid.h \
    unit_tests/agg/cluster.c unit_tests/agg/cluster.h \
    unit_tests/agg/input.c unit_tests/agg/input.h \
    unit_tests/agg/judge.c unit_tests/agg/judge.h \
    unit_tests/agg/network.c unit_tests/agg/network.h \
    unit_tests/agg/oracle.c unit_tests/agg/oracle.h \
    unit_tests/agg/part.c unit_tests/agg/part.h \
    unit_tests/agg/run.c \
    unit_tests/agg/support.h \
    unit_tests/agg/trial.c unit_tests/agg/trial.h
unit_tests_agg_libsim_la_CFLAGS = $(BASE_CFLAGS)
unit_tests_agg_libsim_la_LIBADD = -lm

# These need $(agg_wrap_allocations).
check_LTLIBRARIES += unit_tests/agg/libheap.la
unit_tests_agg_libheap_la_SOURCES = \
    unit_tests/agg/heap.c unit_tests/agg/heap.h \
    unit_tests/agg/mishap.c unit_tests/agg/mishap.h
unit_tests_agg_libheap_la_CFLAGS = $(BASE_CFLAGS)

agg_sim_libs = unit_tests/agg/libsim.la agg/libagg.la src/codec/libcodec.la src/base/libbase.la
agg_test_libs = $(agg_sim_libs) $(UNIT_LIBS)
agg_wrap_allocations = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc
agg_scale_sources = unit_tests/agg/scale.c unit_tests/agg/scale.h
agg_tests = \
    unit_tests/agg/test_aggregator \
    unit_tests/agg/test_aid \
    unit_tests/agg/test_deal \
    unit_tests/agg/test_engine \
    unit_tests/agg/test_exchange \
    unit_tests/agg/test_faults \
    unit_tests/agg/test_hint \
    unit_tests/agg/test_loss \
    unit_tests/agg/test_plan \
    unit_tests/agg/test_scale \
    unit_tests/agg/test_wire
check_PROGRAMS += $(agg_tests)
TESTS += $(agg_tests)

unit_tests_agg_test_aggregator_SOURCES = unit_tests/agg/test_aggregator.c
unit_tests_agg_test_aggregator_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_aggregator_LDADD = $(agg_test_libs)

unit_tests_agg_test_aid_SOURCES = unit_tests/agg/test_aid.c
unit_tests_agg_test_aid_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_aid_LDADD = $(agg_test_libs)

unit_tests_agg_test_deal_SOURCES = unit_tests/agg/test_deal.c
unit_tests_agg_test_deal_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_deal_LDADD = $(agg_test_libs)

unit_tests_agg_test_engine_SOURCES = unit_tests/agg/test_engine.c
unit_tests_agg_test_engine_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_engine_LDADD = $(agg_test_libs)

unit_tests_agg_test_exchange_SOURCES = unit_tests/agg/test_exchange.c
unit_tests_agg_test_exchange_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_exchange_LDADD = $(agg_test_libs)

unit_tests_agg_test_faults_SOURCES = unit_tests/agg/test_faults.c
unit_tests_agg_test_faults_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_faults_LDADD = unit_tests/agg/libheap.la $(agg_test_libs)
unit_tests_agg_test_faults_LDFLAGS = $(agg_wrap_allocations)

unit_tests_agg_test_hint_SOURCES = unit_tests/agg/test_hint.c
unit_tests_agg_test_hint_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_hint_LDADD = agg/libagg.la $(codec_test_libs)

unit_tests_agg_test_loss_SOURCES = unit_tests/agg/test_loss.c
unit_tests_agg_test_loss_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_loss_LDADD = $(agg_test_libs)

unit_tests_agg_test_plan_SOURCES = unit_tests/agg/test_plan.c
unit_tests_agg_test_plan_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_plan_LDADD = $(agg_test_libs)

unit_tests_agg_test_scale_SOURCES = unit_tests/agg/test_scale.c $(agg_scale_sources)
unit_tests_agg_test_scale_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_scale_LDADD = unit_tests/agg/libheap.la $(agg_test_libs)
unit_tests_agg_test_scale_LDFLAGS = $(agg_wrap_allocations)

unit_tests_agg_test_wire_SOURCES = unit_tests/agg/test_wire.c
unit_tests_agg_test_wire_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_wire_LDADD = $(agg_test_libs)

# Prints the table of docs/scaling.md. It takes too long to be a test.
check_PROGRAMS += unit_tests/agg/scale_report
unit_tests_agg_scale_report_SOURCES = unit_tests/agg/scale_report.c $(agg_scale_sources)
unit_tests_agg_scale_report_CFLAGS = $(BASE_CFLAGS)
unit_tests_agg_scale_report_LDADD = unit_tests/agg/libheap.la $(agg_sim_libs)
unit_tests_agg_scale_report_LDFLAGS = $(agg_wrap_allocations)

include unit_tests/agg/sim/Makefile.inc
