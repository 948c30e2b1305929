noinst_LTLIBRARIES += src/base/libbase.la
src_base_libbase_la_SOURCES = \
    src/base/status.c src/base/status.h \
    src/base/util.h
