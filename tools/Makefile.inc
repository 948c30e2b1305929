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
check_LTLIBRARIES += mpi_tests/programs/bench_fault.la
mpi_tests_programs_bench_fault_la_SOURCES = mpi_tests/programs/bench_fault.c
mpi_tests_programs_bench_fault_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
mpi_tests_programs_bench_fault_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
mpi_tests_programs_bench_fault_la_LIBADD = $(MPI_LIBS)

include tools/winnow/Makefile.inc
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
