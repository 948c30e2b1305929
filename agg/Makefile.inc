noinst_LTLIBRARIES += agg/libagg.la
agg_libagg_la_SOURCES = \
    agg/daemon/aggregator.c agg/daemon/aggregator.h \
    agg/mem/buffer.c agg/mem/buffer.h \
    agg/mem/call.h \
    agg/topo/plan_file.c agg/topo/plan_file.h \
    agg/client/lane_request.c agg/client/lane_request.h \
    agg/topo/owner_map.c agg/topo/owner_map.h \
    agg/mem/gpu/batch.h \
    agg/mem/gpu/gpu_mem.c agg/mem/gpu/gpu_mem.h \
    agg/mem/gpu/unpack_queue.c agg/mem/gpu/unpack_queue.h \
    agg/mem/gpu/pack_queue.c agg/mem/gpu/pack_queue.h \
    agg/mem/gpu/ipc_reduce.c agg/mem/gpu/ipc_reduce.h \
    agg/mem/mem.h \
    agg/coll/engine.c agg/coll/engine.h \
    agg/topo/plan_mapping.c \
    agg/mem/hint.c agg/mem/hint.h \
    agg/mem/host_mem.c agg/mem/host_mem.h \
    agg/proto/recv_queue.c agg/proto/recv_queue.h \
    agg/proto/peers.c agg/proto/peers.h \
    agg/proto/send_batch.c agg/proto/send_batch.h \
    agg/topo/plan.c agg/topo/plan.h \
    agg/coll/agreement.c agg/coll/agreement.h \
    agg/mem/sample.c agg/mem/sample.h \
    agg/mem/scanner.c agg/mem/scanner.h \
    agg/topo/schedule.c agg/topo/schedule.h \
    agg/proto/compressor.c agg/proto/compressor.h \
    agg/coll/algo_switch.c agg/coll/algo_switch.h \
    agg/coll/pipeline.c agg/coll/pipeline.h \
    agg/proto/keepalive.c agg/proto/keepalive.h \
    agg/coll/chunk_ring.c agg/coll/chunk_ring.h \
    agg/proto/wire.c agg/proto/wire.h

# These need a real net.
noinst_LTLIBRARIES += agg/libremote.la agg/daemon/liblane.la
agg_libremote_la_SOURCES = agg/client/remote.c agg/client/remote.h
agg_daemon_liblane_la_SOURCES = agg/daemon/lane.c agg/daemon/lane.h
agg_daemon_liblane_la_LIBADD = agg/libremote.la
