noinst_LTLIBRARIES += agg/control/libcontrol.la
agg_control_libcontrol_la_SOURCES = \
    agg/control/auth.c agg/control/auth.h \
    agg/control/client.c agg/control/client.h \
    agg/control/conn.c agg/control/conn.h \
    agg/control/frame.c agg/control/frame.h \
    agg/control/resolve.c agg/control/resolve.h \
    agg/control/rpc.c agg/control/rpc.h \
    agg/control/stats.c agg/control/stats.h \
    agg/control/token.c agg/control/token.h
agg_control_libcontrol_la_CPPFLAGS = $(AM_CPPFLAGS) $(SODIUM_CFLAGS)
