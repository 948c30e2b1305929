noinst_LTLIBRARIES += src/net/libnet.la
src_net_libnet_la_SOURCES = \
    src/net/channel.h \
    src/net/connect.c \
    src/net/fabric.c src/net/fabric.h \
    src/net/internal.h \
    src/net/memlock.c src/net/memlock.h \
    src/net/net.c src/net/net.h \
    src/net/pool.c src/net/pool.h \
    src/net/port.c src/net/port.h \
    src/net/receive.c \
    src/net/send.c \
    src/net/ucx.c src/net/ucx.h
src_net_libnet_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)
