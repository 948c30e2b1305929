noinst_LTLIBRARIES += agg/daemon/libpolicy.la
agg_daemon_libpolicy_la_SOURCES = agg/daemon/policy.c agg/daemon/policy.h

noinst_LTLIBRARIES += agg/daemon/libdaemon.la
agg_daemon_libdaemon_la_SOURCES = \
    agg/daemon/control_conn.c agg/daemon/control_conn.h \
    agg/daemon/job_table.c agg/daemon/job_table.h \
    agg/daemon/listener.c agg/daemon/listener.h \
    agg/daemon/options.h \
    agg/daemon/progress_thread.c agg/daemon/progress_thread.h \
    agg/daemon/server.c agg/daemon/server.h \
    agg/daemon/setup_thread.c agg/daemon/setup_thread.h \
    agg/daemon/threads.c agg/daemon/threads.h \
    agg/daemon/wakeup.h
