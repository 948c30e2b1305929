include_HEADERS = include/winnow.h include/winnow_types.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = winnow.pc

lib_LTLIBRARIES += pmpi/libwinnow.la
pmpi_libwinnow_la_SOURCES = \
    pmpi/calls.h \
    pmpi/shim/api.c \
    pmpi/shim/exports.c \
    pmpi/shim/fortran.c \
    pmpi/shim/large_count.c pmpi/shim/large_count.h \
    pmpi/shim/load.c pmpi/shim/load.h \
    pmpi/shim/objects.c pmpi/shim/objects.h \
    pmpi/shim/callee.c pmpi/shim/callee.h
pmpi_libwinnow_la_CPPFLAGS = $(AM_CPPFLAGS) -DPKGLIBDIR='"$(pkglibdir)"'
pmpi_libwinnow_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,defs -Wl,-z,nodelete
pmpi_libwinnow_la_LIBADD = src/sparsify/libapi.la src/sparsify/libsparsify.la \
    src/cuda/libload.la src/base/libbase.la

# The engine names no MPI library: it takes the one that the program has loaded.
ENGINE_SOURCE_FILES = \
    pmpi/api.c pmpi/api.h \
    pmpi/async/iallreduce.c pmpi/async/iallreduce.h \
    pmpi/async/request.c pmpi/async/request.h \
    pmpi/async/shadow.c pmpi/async/shadow.h \
    pmpi/attribute.c pmpi/attribute.h \
    pmpi/calls.h \
    pmpi/comm.c pmpi/comm.h \
    pmpi/diag/estimate.c pmpi/diag/estimate.h \
    pmpi/diag/observe.c pmpi/diag/observe.h \
    pmpi/diag/stall.c pmpi/diag/stall.h \
    pmpi/diag/straggler.c pmpi/diag/straggler.h \
    pmpi/entry.c \
    pmpi/fortran.c pmpi/fortran.h \
    pmpi/group.c pmpi/group.h \
    pmpi/init_check.c pmpi/init_check.h \
    pmpi/local/comm.c pmpi/local/comm.h \
    pmpi/local/host.c pmpi/local/host.h \
    pmpi/local/offload.c pmpi/local/offload.h \
    pmpi/offload.c pmpi/offload.h \
    pmpi/oob.c pmpi/oob.h \
    pmpi/policy/datatype.c pmpi/policy/datatype.h \
    pmpi/policy/dispatch.c pmpi/policy/dispatch.h \
    pmpi/policy/horovod.c pmpi/policy/horovod.h \
    pmpi/policy/host_copy.c pmpi/policy/host_copy.h \
    pmpi/policy/hybrid.c pmpi/policy/hybrid.h \
    pmpi/policy/layout.c pmpi/policy/layout.h \
    pmpi/policy/mpi_call.h \
    pmpi/policy/pass_on.c pmpi/policy/pass_on.h \
    pmpi/policy/select.c pmpi/policy/select.h \
    pmpi/policy/threshold.c pmpi/policy/threshold.h \
    pmpi/reductions.c pmpi/reductions.h \
    pmpi/refuse.c pmpi/refuse.h \
    pmpi/runtime.c pmpi/runtime.h \
    pmpi/transport/message.c pmpi/transport/message.h \
    pmpi/transport/requests.c pmpi/transport/requests.h \
    pmpi/transport/transport.c pmpi/transport/transport.h \
    pmpi/transport/state.h \
    pmpi/wait.c pmpi/wait.h \
    pmpi/world.c pmpi/world.h
