noinst_LTLIBRARIES += src/cuda/libload.la
src_cuda_libload_la_SOURCES = src/cuda/device.h src/cuda/job.h src/cuda/load.c src/cuda/load.h

cuda_kernel_sources = \
    src/cuda/add.cuh \
    src/cuda/block.cuh \
    src/cuda/drop.cuh \
    src/cuda/kernels.cu \
    src/cuda/pack.cuh \
    src/cuda/total.cuh
EXTRA_DIST += $(cuda_kernel_sources)

if HAVE_CUDA
pkglib_LTLIBRARIES += src/cuda/cuda.la
src_cuda_cuda_la_SOURCES = src/cuda/image.c src/cuda/module.c
src_cuda_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
src_cuda_cuda_la_LDFLAGS = -module -avoid-version
src_cuda_cuda_la_LIBADD = src/codec/libcodec.la src/base/libbase.la $(CUDA_LIBS)

$(src_cuda_cuda_la_OBJECTS): src/cuda/kernels.fatbin
CLEANFILES += src/cuda/kernels.fatbin

src/cuda/kernels.fatbin: $(cuda_kernel_sources) src/cuda/job.h src/codec/codec.h src/codec/type.h
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(NVCC) --fatbin -I$(top_srcdir)/src $(CUDA_NVCCFLAGS) $(NVCCFLAGS) \
	    -o $@ $(top_srcdir)/src/cuda/kernels.cu
endif
