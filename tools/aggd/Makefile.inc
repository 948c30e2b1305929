bin_PROGRAMS += tools/winnow-aggd
tools_winnow_aggd_SOURCES = \
    tools/aggd/main.c \
    tools/aggd/options.c tools/aggd/options.h
tools_winnow_aggd_LDFLAGS = $(UCX_LDFLAGS)
tools_winnow_aggd_LDADD = agg/daemon/libdaemon.la agg/daemon/libpolicy.la agg/daemon/liblane.la \
    agg/control/libcontrol.la agg/libagg.la src/net/libnet.la src/net/libhost.la src/codec/libcodec.la \
    tools/common/libcommon.la src/base/libbase.la
