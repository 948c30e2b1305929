noinst_LTLIBRARIES += src/net/libnet.la
src_net_libnet_la_SOURCES = \
    src/net/channel.h \
    src/net/packet.h \
    src/net/transport.h \
    src/net/ucx/address.h \
    src/net/ucx/channel.c src/net/ucx/channel.h \
    src/net/ucx/close.c \
    src/net/ucx/endpoint.c src/net/ucx/endpoint.h \
    src/net/ucx/fabric.c src/net/ucx/fabric.h \
    src/net/ucx/library.c src/net/ucx/library.h \
    src/net/ucx/memlock.c src/net/ucx/memlock.h \
    src/net/ucx/net.c src/net/ucx/net.h \
    src/net/ucx/port.c src/net/ucx/port.h \
    src/net/ucx/receive.c src/net/ucx/receive.h \
    src/net/ucx/send.c src/net/ucx/send.h \
    src/net/ucx/state.c src/net/ucx/state.h \
    src/net/ucx/types.h
src_net_libnet_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)

noinst_LTLIBRARIES += src/net/libshm.la
src_net_libshm_la_SOURCES = \
    src/net/shm/pool.c src/net/shm/pool.h \
    src/net/shm/segment.c src/net/shm/segment.h
