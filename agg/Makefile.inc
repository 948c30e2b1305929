# The core. It reaches the network only through interfaces, so the simulator links all of it.
noinst_LTLIBRARIES += agg/libagg.la
agg_libagg_la_SOURCES = \
    agg/client/client.c agg/client/client.h \
    agg/client/connector.h \
    agg/client/lane_request.c agg/client/lane_request.h \
    agg/coll/agreement.c agg/coll/agreement.h \
    agg/coll/algo_switch.c agg/coll/algo_switch.h \
    agg/coll/chunk_ring.c agg/coll/chunk_ring.h \
    agg/coll/down.c agg/coll/down.h \
    agg/coll/phase/attach.c \
    agg/coll/phase/bootstrap.c \
    agg/coll/phase/build.c \
    agg/coll/phase/confirm.c \
    agg/coll/phase/connect.c \
    agg/coll/phase/finish_setup.c \
    agg/coll/phase/flush.c \
    agg/coll/phase/gpu.c \
    agg/coll/phase/ipc_map.c \
    agg/coll/phase/ipc_reduce.c \
    agg/coll/phase/load_plan.c \
    agg/coll/phase/measure.c \
    agg/coll/phase/phases.h \
    agg/coll/phase/redo.c \
    agg/coll/phase/sum.c \
    agg/coll/emit.c agg/coll/emit.h \
    agg/coll/pipeline.c agg/coll/pipeline.h \
    agg/coll/pipeline_state.c agg/coll/pipeline_state.h \
    agg/coll/round.c agg/coll/round.h \
    agg/coll/up.c agg/coll/up.h \
    agg/coll/workspace.c agg/coll/workspace.h \
    agg/coll/zero_copy.c agg/coll/zero_copy.h \
    agg/core/coll.c agg/core/coll.h \
    agg/core/coll_state.h \
    agg/core/context.c agg/core/context.h \
    agg/core/dump.c agg/core/dump.h \
    agg/core/exchange.c agg/core/exchange.h \
    agg/core/link.h \
    agg/core/oob.h \
    agg/core/stats.c agg/core/stats.h \
    agg/core/steps.c agg/core/steps.h \
    agg/core/team.c agg/core/team.h \
    agg/core/wait.c agg/core/wait.h \
    agg/daemon/aggregator.c agg/daemon/aggregator.h \
    agg/local/bulk.c agg/local/bulk.h \
    agg/local/copy_choice.h \
    agg/local/exchange.c agg/local/exchange.h \
    agg/local/host.c agg/local/host.h \
    agg/local/slot.h \
    agg/local/state.h \
    agg/local/sum.c agg/local/sum.h \
    agg/local/team.c agg/local/team.h \
    agg/mem/buffer.c agg/mem/buffer.h \
    agg/mem/call.h \
    agg/mem/gpu/batch.h \
    agg/mem/gpu/gpu_context.c agg/mem/gpu/gpu_context.h \
    agg/mem/gpu/gpu_mem.c agg/mem/gpu/gpu_mem.h \
    agg/mem/gpu/ipc_reduce.c agg/mem/gpu/ipc_reduce.h \
    agg/mem/gpu/pack_queue.c agg/mem/gpu/pack_queue.h \
    agg/mem/gpu/unpack_queue.c agg/mem/gpu/unpack_queue.h \
    agg/mem/hint.c agg/mem/hint.h \
    agg/mem/host_mem.c agg/mem/host_mem.h \
    agg/mem/mem.h \
    agg/mem/recipients.c agg/mem/recipients.h \
    agg/mem/sample.c agg/mem/sample.h \
    agg/mem/scanner.c agg/mem/scanner.h \
    agg/proto/ballot.h \
    agg/proto/compressor.c agg/proto/compressor.h \
    agg/proto/credits.c agg/proto/credits.h \
    agg/proto/keepalive.c agg/proto/keepalive.h \
    agg/proto/peers.c agg/proto/peers.h \
    agg/proto/probe.c agg/proto/probe.h \
    agg/proto/proto.c agg/proto/proto.h \
    agg/proto/recv_queue.c agg/proto/recv_queue.h \
    agg/proto/send_batch.c agg/proto/send_batch.h \
    agg/proto/send_queue.c agg/proto/send_queue.h \
    agg/proto/wire.c agg/proto/wire.h \
    agg/topo/owner_map.c agg/topo/owner_map.h \
    agg/topo/place.c agg/topo/place.h \
    agg/topo/plan.c agg/topo/plan.h \
    agg/topo/plan_file.c agg/topo/plan_file.h \
    agg/topo/plan_mapping.c \
    agg/topo/schedule.c agg/topo/schedule.h

# What the owners of the core have in common.
noinst_LTLIBRARIES += agg/owner/libowner.la
agg_owner_libowner_la_SOURCES = \
    agg/owner/api.c agg/owner/api.h \
    agg/owner/failure.c agg/owner/failure.h \
    agg/owner/forecast.c agg/owner/forecast.h \
    agg/owner/startup.c agg/owner/startup.h \
    agg/owner/report.c agg/owner/report.h \
    agg/owner/report_file.c agg/owner/report_file.h \
    agg/owner/stall.c agg/owner/stall.h

# These need UCX.
noinst_LTLIBRARIES += agg/client/libconnector.la agg/daemon/liblane.la
agg_client_libconnector_la_SOURCES = agg/client/daemon_connector.c agg/client/daemon_connector.h
agg_daemon_liblane_la_SOURCES = agg/daemon/lane.c agg/daemon/lane.h

# All that an owner of the core links.
CORE_PARTS = agg/owner/libowner.la agg/client/libconnector.la agg/control/libcontrol.la \
    agg/libagg.la src/net/libnet.la src/net/libhost.la src/cuda/libload.la src/codec/libcodec.la \
    src/base/libbase.la
