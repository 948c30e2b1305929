noinst_LTLIBRARIES += agg/daemon/libpolicy.la
agg_daemon_libpolicy_la_SOURCES = agg/daemon/policy.c agg/daemon/policy.h

noinst_LTLIBRARIES += agg/daemon/libdaemon.la
agg_daemon_libdaemon_la_SOURCES = \
    agg/daemon/adder.c agg/daemon/adder.h \
    agg/daemon/bell.h \
    agg/daemon/crew.c agg/daemon/crew.h \
    agg/daemon/listener.c agg/daemon/listener.h \
    agg/daemon/options.h \
    agg/daemon/porter.c agg/daemon/porter.h \
    agg/daemon/roster.c agg/daemon/roster.h \
    agg/daemon/server.c agg/daemon/server.h \
    agg/daemon/visit.c agg/daemon/visit.h
