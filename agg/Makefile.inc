noinst_LTLIBRARIES += agg/libagg.la
agg_libagg_la_SOURCES = \
    agg/aggregator.c agg/aggregator.h \
    agg/buffer.c agg/buffer.h \
    agg/call.h \
    agg/chart.c agg/chart.h \
    agg/charter.c agg/charter.h \
    agg/deal.c agg/deal.h \
    agg/device/batch.h \
    agg/device/dock.c agg/device/dock.h \
    agg/device/drain.c agg/device/drain.h \
    agg/device/feed.c agg/device/feed.h \
    agg/device/relay.c agg/device/relay.h \
    agg/dock.h \
    agg/engine.c agg/engine.h \
    agg/fit.c \
    agg/hint.c agg/hint.h \
    agg/host_dock.c agg/host_dock.h \
    agg/inbox.c agg/inbox.h \
    agg/links.c agg/links.h \
    agg/outlet.c agg/outlet.h \
    agg/plan.c agg/plan.h \
    agg/roll.c agg/roll.h \
    agg/sample.c agg/sample.h \
    agg/scanner.c agg/scanner.h \
    agg/schedule.c agg/schedule.h \
    agg/squeezer.c agg/squeezer.h \
    agg/trial.c agg/trial.h \
    agg/vertex.c agg/vertex.h \
    agg/watch.c agg/watch.h \
    agg/window.c agg/window.h \
    agg/wire.c agg/wire.h

# These need a real net.
noinst_LTLIBRARIES += agg/libremote.la agg/daemon/liblane.la
agg_libremote_la_SOURCES = agg/remote.c agg/remote.h
agg_daemon_liblane_la_SOURCES = agg/daemon/lane.c agg/daemon/lane.h
agg_daemon_liblane_la_LIBADD = agg/libremote.la
