# The kernels are one source, built once for each instruction set.
codec_kernel_sources = \
    src/codec/cursor.h \
    src/codec/drop.c \
    src/codec/exponent.c \
    src/codec/float_mode.h \
    src/codec/half.h \
    src/codec/kernels.c src/codec/kernels.h \
    src/codec/layout.c src/codec/layout.h \
    src/codec/line.h \
    src/codec/pack.c \
    src/codec/scan.c \
    src/codec/sum.c \
    src/codec/sum_dense.c \
    src/codec/sum_scattered.c \
    src/codec/total.h \
    src/codec/unpack.c \
    src/codec/vector.h

noinst_LTLIBRARIES += src/codec/libcodec.la
src_codec_libcodec_la_SOURCES = \
    src/codec/codec.c src/codec/codec.h \
    src/codec/type.c src/codec/type.h
src_codec_libcodec_la_LIBADD = src/codec/libportable.la

noinst_LTLIBRARIES += src/codec/libportable.la
src_codec_libportable_la_SOURCES = $(codec_kernel_sources) src/codec/isa/portable.h
src_codec_libportable_la_CFLAGS = $(AM_CFLAGS)

if HAVE_AVX2
noinst_LTLIBRARIES += src/codec/libavx2.la
src_codec_libavx2_la_SOURCES = $(codec_kernel_sources) src/codec/isa/avx2.h
src_codec_libavx2_la_CFLAGS = $(AM_CFLAGS) $(AVX2_CFLAGS) -DWN_BUILD_AVX2
src_codec_libcodec_la_LIBADD += src/codec/libavx2.la
endif

if HAVE_AVX512
noinst_LTLIBRARIES += src/codec/libavx512.la
src_codec_libavx512_la_SOURCES = $(codec_kernel_sources) src/codec/isa/avx512.h
src_codec_libavx512_la_CFLAGS = $(AM_CFLAGS) $(AVX512_CFLAGS) -DWN_BUILD_AVX512
src_codec_libcodec_la_LIBADD += src/codec/libavx512.la
endif

if HAVE_NEON
noinst_LTLIBRARIES += src/codec/libneon.la
src_codec_libneon_la_SOURCES = $(codec_kernel_sources) src/codec/isa/neon.h
src_codec_libneon_la_CFLAGS = $(AM_CFLAGS) -DWN_BUILD_NEON
src_codec_libcodec_la_LIBADD += src/codec/libneon.la
endif
