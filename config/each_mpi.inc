# What is built once for each MPI that configure has found: its engine, and the tools that are MPI
# programs. The tools have the MPI's name as a suffix, as Debian's mpirun.mpich has.
ENGINE_LINK_FLAGS = -module -avoid-version $(UCX_LDFLAGS)
MPI_TOOL_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/include

# Winnow comes ahead of the MPI, so that MPI_Allreduce binds to it without a preload.
MPI_TOOL_PARTS = tools/common/libcommon.la src/base/libbase.la pmpi/libwinnow.la

if HAVE_OPENMPI
pkglib_LTLIBRARIES += pmpi/engine-openmpi.la
pmpi_engine_openmpi_la_SOURCES = $(ENGINE_SOURCE_FILES)
pmpi_engine_openmpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(OPENMPI_CPPFLAGS)
pmpi_engine_openmpi_la_LDFLAGS = $(ENGINE_LINK_FLAGS)
pmpi_engine_openmpi_la_LIBADD = $(CORE_PARTS)

bin_PROGRAMS += tools/winnow-bench.openmpi tools/winnow-probe.openmpi
tools_winnow_bench_openmpi_SOURCES = $(BENCH_SOURCE_FILES)
tools_winnow_bench_openmpi_CPPFLAGS = $(MPI_TOOL_CPPFLAGS) $(OPENMPI_CPPFLAGS)
tools_winnow_bench_openmpi_LDADD = $(MPI_TOOL_PARTS) $(OPENMPI_LIBS)
tools_winnow_probe_openmpi_SOURCES = $(PROBE_SOURCE_FILES)
tools_winnow_probe_openmpi_CPPFLAGS = $(MPI_TOOL_CPPFLAGS) $(OPENMPI_CPPFLAGS)
tools_winnow_probe_openmpi_LDADD = tools/probe/libinfer.la $(MPI_TOOL_PARTS) $(OPENMPI_LIBS)
endif

if HAVE_MPICH
pkglib_LTLIBRARIES += pmpi/engine-mpich.la
pmpi_engine_mpich_la_SOURCES = $(ENGINE_SOURCE_FILES)
pmpi_engine_mpich_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPICH_CPPFLAGS)
pmpi_engine_mpich_la_LDFLAGS = $(ENGINE_LINK_FLAGS)
pmpi_engine_mpich_la_LIBADD = $(CORE_PARTS)

bin_PROGRAMS += tools/winnow-bench.mpich tools/winnow-probe.mpich
tools_winnow_bench_mpich_SOURCES = $(BENCH_SOURCE_FILES)
tools_winnow_bench_mpich_CPPFLAGS = $(MPI_TOOL_CPPFLAGS) $(MPICH_CPPFLAGS)
tools_winnow_bench_mpich_LDADD = $(MPI_TOOL_PARTS) $(MPICH_LIBS)
tools_winnow_probe_mpich_SOURCES = $(PROBE_SOURCE_FILES)
tools_winnow_probe_mpich_CPPFLAGS = $(MPI_TOOL_CPPFLAGS) $(MPICH_CPPFLAGS)
tools_winnow_probe_mpich_LDADD = tools/probe/libinfer.la $(MPI_TOOL_PARTS) $(MPICH_LIBS)
endif

if HAVE_ABI
pkglib_LTLIBRARIES += pmpi/engine-abi.la
pmpi_engine_abi_la_SOURCES = $(ENGINE_SOURCE_FILES)
pmpi_engine_abi_la_CPPFLAGS = $(AM_CPPFLAGS) $(ABI_CPPFLAGS)
pmpi_engine_abi_la_LDFLAGS = $(ENGINE_LINK_FLAGS)
pmpi_engine_abi_la_LIBADD = $(CORE_PARTS)

bin_PROGRAMS += tools/winnow-bench.abi tools/winnow-probe.abi
tools_winnow_bench_abi_SOURCES = $(BENCH_SOURCE_FILES)
tools_winnow_bench_abi_CPPFLAGS = $(MPI_TOOL_CPPFLAGS) $(ABI_CPPFLAGS)
tools_winnow_bench_abi_LDADD = $(MPI_TOOL_PARTS) $(ABI_LIBS)
tools_winnow_probe_abi_SOURCES = $(PROBE_SOURCE_FILES)
tools_winnow_probe_abi_CPPFLAGS = $(MPI_TOOL_CPPFLAGS) $(ABI_CPPFLAGS)
tools_winnow_probe_abi_LDADD = tools/probe/libinfer.la $(MPI_TOOL_PARTS) $(ABI_LIBS)
endif

# The plain names go to the first MPI that was found.
if HAVE_MPI
install-exec-hook:
	cd $(DESTDIR)$(bindir) && for tool in winnow-bench winnow-probe; do \
	    ln -sf $$tool.$(MPI_FAMILY) $$tool || exit; done

uninstall-hook:
	rm -f $(DESTDIR)$(bindir)/winnow-bench $(DESTDIR)$(bindir)/winnow-probe
endif
