noinst_LTLIBRARIES += src/sparsify/libsparsify.la
src_sparsify_libsparsify_la_SOURCES = \
    src/sparsify/gradient.c src/sparsify/gradient.h \
    src/sparsify/select.c src/sparsify/select.h \
    src/sparsify/sparsify.c src/sparsify/sparsify.h
# Without the flag, GCC's -O2 leaves loops of unknown length scalar.
src_sparsify_libsparsify_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize

noinst_LTLIBRARIES += src/sparsify/libapi.la
src_sparsify_libapi_la_SOURCES = src/sparsify/api.c
