noinst_LTLIBRARIES += src/net/libnet.la
src_net_libnet_la_SOURCES = \
    src/net/channel.h \
    src/net/mux/address.h \
    src/net/mux/channel.c src/net/mux/channel.h \
    src/net/mux/mux.c src/net/mux/mux.h \
    src/net/mux/receive.c src/net/mux/receive.h \
    src/net/mux/send.c src/net/mux/send.h \
    src/net/mux/state.c src/net/mux/state.h \
    src/net/packet.h \
    src/net/transport.h \
    src/net/ucx/close.c \
    src/net/ucx/endpoint.c src/net/ucx/endpoint.h \
    src/net/ucx/fabric.c src/net/ucx/fabric.h \
    src/net/ucx/library.c src/net/ucx/library.h \
    src/net/ucx/memlock.c src/net/ucx/memlock.h \
    src/net/ucx/message.c src/net/ucx/message.h \
    src/net/ucx/net.c src/net/ucx/net.h \
    src/net/ucx/port.c src/net/ucx/port.h \
    src/net/ucx/remote.c src/net/ucx/remote.h \
    src/net/ucx/state.h \
    src/net/ucx/types.h
src_net_libnet_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)

# The parts that the core calls itself, which need no UCX.
noinst_LTLIBRARIES += src/net/libhost.la
src_net_libhost_la_SOURCES = \
    src/net/route.c src/net/route.h \
    src/net/shm/pool.c src/net/shm/pool.h \
    src/net/shm/segment.c src/net/shm/segment.h
