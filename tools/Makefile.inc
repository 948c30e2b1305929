include tools/common/Makefile.inc

bin_PROGRAMS += tools/winnow-bench
tools_winnow_bench_SOURCES = \
    tools/bench/buffers.c tools/bench/buffers.h \
    tools/bench/datatype.c tools/bench/datatype.h \
    tools/bench/gpu.c tools/bench/gpu.h \
    tools/bench/main.c \
    tools/bench/measure.c tools/bench/measure.h \
    tools/bench/message.c tools/bench/message.h \
    tools/bench/options.c tools/bench/options.h \
    tools/bench/output.c tools/bench/output.h \
    tools/bench/pattern.c tools/bench/pattern.h
tools_winnow_bench_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
# Winnow comes ahead of the MPI, so that MPI_Allreduce binds to it without a preload.
tools_winnow_bench_LDADD = tools/common/libcommon.la src/base/libbase.la pmpi/libwinnow.la \
    $(MPI_LIBS) -lm

# Libtool makes a shared object only when it has an -rpath; nothing is installed there.
check_LTLIBRARIES += mpi_tests/bench_fault.la
mpi_tests_bench_fault_la_SOURCES = mpi_tests/bench_fault.c
mpi_tests_bench_fault_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
mpi_tests_bench_fault_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
mpi_tests_bench_fault_la_LIBADD = $(MPI_LIBS)

bin_PROGRAMS += tools/winnow/winnow
tools_winnow_winnow_SOURCES = \
    tools/winnow/allocation.c tools/winnow/allocation.h \
    tools/winnow/command.h \
    tools/winnow/compare.c \
    tools/winnow/doctor.c tools/winnow/doctor.h \
    tools/winnow/doctor_aggregators.c \
    tools/winnow/doctor_cuda.c \
    tools/winnow/doctor_mpi.c \
    tools/winnow/doctor_net.c \
    tools/winnow/doctor_verbs.c \
    tools/winnow/fleet.c tools/winnow/fleet.h \
    tools/winnow/info.c \
    tools/winnow/install.c tools/winnow/install.h \
    tools/winnow/launcher.c tools/winnow/launcher.h \
    tools/winnow/main.c \
    tools/winnow/options.c tools/winnow/options.h \
    tools/winnow/osu.c tools/winnow/osu.h \
    tools/winnow/plan.c \
    tools/winnow/record.c tools/winnow/record.h \
    tools/winnow/rewrite.c tools/winnow/rewrite.h \
    tools/winnow/run.c \
    tools/winnow/status.c tools/winnow/status_format.c tools/winnow/status_format.h \
    tools/winnow/step.c tools/winnow/step.h \
    tools/winnow/syntax.c tools/winnow/syntax.h \
    tools/winnow/trials.c tools/winnow/trials.h
tools_winnow_winnow_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS) \
    -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"'
tools_winnow_winnow_LDFLAGS = $(UCX_LDFLAGS)
tools_winnow_winnow_LDADD = tools/common/libcommon.la agg/control/libcontrol.la \
    tools/planner/libplanner.la agg/libagg.la \
    src/net/libnet.la src/codec/libcodec.la src/base/libbase.la

include tools/aggd/Makefile.inc
include tools/probe/Makefile.inc
bin_PROGRAMS += tools/winnow-codec-bench
tools_winnow_codec_bench_SOURCES = \
    tools/codec_bench/main.c \
    tools/codec_bench/options.c tools/codec_bench/options.h \
    tools/codec_bench/pass.c tools/codec_bench/pass.h \
    tools/codec_bench/sample.c tools/codec_bench/sample.h
tools_winnow_codec_bench_LDADD = agg/libagg.la src/codec/libcodec.la tools/common/libcommon.la \
    src/base/libbase.la

# Made only when asked for by name.
EXTRA_DIST += tools/cuda_bench/scan_speed.cu
if HAVE_CUDA
CLEANFILES += tools/cuda_bench/scan_speed
tools/cuda_bench/scan_speed: tools/cuda_bench/scan_speed.cu $(cuda_kernel_sources) src/cuda/job.h
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(NVCC) -I$(top_srcdir)/src $(CUDA_NVCCFLAGS) $(NVCCFLAGS) \
	    -o $@ $(top_srcdir)/tools/cuda_bench/scan_speed.cu
endif
