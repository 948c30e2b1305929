noinst_LTLIBRARIES += agg/daemon/libpolicy.la
agg_daemon_libpolicy_la_SOURCES = agg/daemon/policy.c agg/daemon/policy.h

bin_PROGRAMS += agg/daemon/winnow-aggd
agg_daemon_winnow_aggd_SOURCES = \
    agg/daemon/adder.c agg/daemon/adder.h \
    agg/daemon/bell.h \
    agg/daemon/crew.c agg/daemon/crew.h \
    agg/daemon/listener.c agg/daemon/listener.h \
    agg/daemon/main.c \
    agg/daemon/options.c agg/daemon/options.h \
    agg/daemon/porter.c agg/daemon/porter.h \
    agg/daemon/roster.c agg/daemon/roster.h \
    agg/daemon/server.c agg/daemon/server.h \
    agg/daemon/visit.c agg/daemon/visit.h
agg_daemon_winnow_aggd_LDFLAGS = $(UCX_LDFLAGS)
agg_daemon_winnow_aggd_LDADD = agg/daemon/libpolicy.la agg/daemon/liblane.la \
    agg/control/libcontrol.la agg/libagg.la src/net/libnet.la src/codec/libcodec.la \
    src/base/libbase.la
