# The in-memory cluster needs no Check, so that other programs can link it too.
check_LTLIBRARIES += unit_tests/agg/libsim.la
unit_tests_agg_libsim_la_SOURCES = \
    unit_tests/agg/support/daemons.c unit_tests/agg/support/daemons.h \
    unit_tests/agg/support/cluster.c unit_tests/agg/support/cluster.h \
    unit_tests/agg/support/input.c unit_tests/agg/support/input.h \
    unit_tests/agg/support/verify.c unit_tests/agg/support/verify.h \
    unit_tests/agg/support/network.c unit_tests/agg/support/network.h \
    unit_tests/agg/support/oracle.c unit_tests/agg/support/oracle.h \
    unit_tests/agg/support/part.c unit_tests/agg/support/part.h \
    unit_tests/agg/support/run.c \
    unit_tests/agg/support/support.h \
    unit_tests/agg/support/testbed.c unit_tests/agg/support/testbed.h
unit_tests_agg_libsim_la_CFLAGS = $(BASE_CFLAGS)
unit_tests_agg_libsim_la_LIBADD = -lm

# These need $(agg_wrap_allocations).
check_LTLIBRARIES += unit_tests/agg/libheap.la
unit_tests_agg_libheap_la_SOURCES = \
    unit_tests/agg/support/heap.c unit_tests/agg/support/heap.h \
    unit_tests/agg/support/fault.c unit_tests/agg/support/fault.h
unit_tests_agg_libheap_la_CFLAGS = $(BASE_CFLAGS)

agg_sim_libs = unit_tests/agg/libsim.la agg/libagg.la src/net/libhost.la src/cuda/libload.la \
    src/codec/libcodec.la src/base/libbase.la
agg_test_libs = $(agg_sim_libs) $(UNIT_LIBS)
agg_wrap_allocations = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc
agg_scale_sources = unit_tests/agg/support/scale.c unit_tests/agg/support/scale.h
agg_tests = \
    unit_tests/agg/test_aggregator \
    unit_tests/agg/test_client \
    unit_tests/agg/test_owner_map \
    unit_tests/agg/test_coll \
    unit_tests/agg/test_exchange \
    unit_tests/agg/test_faults \
    unit_tests/agg/test_hint \
    unit_tests/agg/test_links \
    unit_tests/agg/test_local \
    unit_tests/agg/test_loss \
    unit_tests/agg/test_plan \
    unit_tests/agg/test_scale \
    unit_tests/agg/test_wire
check_PROGRAMS += $(agg_tests)
TESTS += $(agg_tests)

unit_tests_agg_test_aggregator_SOURCES = unit_tests/agg/test_aggregator.c
unit_tests_agg_test_aggregator_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_aggregator_LDADD = $(agg_test_libs)

unit_tests_agg_test_client_SOURCES = unit_tests/agg/test_client.c
unit_tests_agg_test_client_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_client_LDADD = $(agg_test_libs)

unit_tests_agg_test_owner_map_SOURCES = unit_tests/agg/test_owner_map.c
unit_tests_agg_test_owner_map_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_owner_map_LDADD = $(agg_test_libs)

unit_tests_agg_test_coll_SOURCES = unit_tests/agg/test_coll.c
unit_tests_agg_test_coll_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_coll_LDADD = $(agg_test_libs)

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

unit_tests_agg_test_links_SOURCES = unit_tests/agg/test_links.c
unit_tests_agg_test_links_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_links_LDADD = $(agg_test_libs)

unit_tests_agg_test_local_SOURCES = unit_tests/agg/test_local.c
unit_tests_agg_test_local_CFLAGS = $(UNIT_CFLAGS)
unit_tests_agg_test_local_LDADD = $(agg_test_libs)
EXTRA_DIST += unit_tests/agg/local.pml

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

# Prints a rank's simulated costs. It takes too long to be a test.
check_PROGRAMS += unit_tests/agg/scale_report
unit_tests_agg_scale_report_SOURCES = unit_tests/agg/scale_report.c $(agg_scale_sources)
unit_tests_agg_scale_report_CFLAGS = $(BASE_CFLAGS)
unit_tests_agg_scale_report_LDADD = unit_tests/agg/libheap.la $(agg_sim_libs)
unit_tests_agg_scale_report_LDFLAGS = $(agg_wrap_allocations)

include unit_tests/agg/sim/Makefile.inc
