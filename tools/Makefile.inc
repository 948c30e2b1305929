include tools/common/Makefile.inc

BENCH_SOURCE_FILES = \
    tools/bench/buffers.c tools/bench/buffers.h \
    tools/bench/datatype.c tools/bench/datatype.h \
    tools/bench/gpu.c tools/bench/gpu.h \
    tools/bench/main.c \
    tools/bench/measure.c tools/bench/measure.h \
    tools/bench/message.c tools/bench/message.h \
    tools/bench/options.c tools/bench/options.h \
    tools/bench/output.c tools/bench/output.h \
    tools/bench/pattern.c tools/bench/pattern.h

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
