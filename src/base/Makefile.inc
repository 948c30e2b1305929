noinst_LTLIBRARIES += src/base/libbase.la
src_base_libbase_la_SOURCES = \
    src/base/assert.c src/base/assert.h \
    src/base/counters.c src/base/counters.h \
    src/base/executor.c src/base/executor.h \
    src/base/freelist.c src/base/freelist.h \
    src/base/inifile.c src/base/inifile.h \
    src/base/inih.c src/base/inih.h \
    src/base/isolate.c src/base/isolate.h \
    src/base/json.c src/base/json.h \
    src/base/library.c src/base/library.h \
    src/base/loaded.c src/base/loaded.h \
    src/base/log.c src/base/log.h \
    src/base/median.h \
    src/base/module.c src/base/module.h \
    src/base/overlay.c src/base/overlay.h \
    src/base/queue.h \
    src/base/random.h \
    src/base/rlimit.c src/base/rlimit.h \
    src/base/serial.c src/base/serial.h \
    src/base/settings.c src/base/settings.h \
    src/base/settings/gather.c src/base/settings/gather.h \
    src/base/settings/omnireduce.c src/base/settings/omnireduce.h \
    src/base/settings/sources.c src/base/settings/sources.h \
    src/base/settings/table.c src/base/settings/table.h \
    src/base/settings/values.h \
    src/base/status.c src/base/status.h \
    src/base/thread.h \
    src/base/trace.c src/base/trace.h \
    src/base/util.h \
    src/base/value.c src/base/value.h \
    src/base/workers.c src/base/workers.h
src_base_libbase_la_LIBADD = -lm

pkglib_LTLIBRARIES += src/base/marker.la
src_base_marker_la_SOURCES = src/base/marker.c
src_base_marker_la_LDFLAGS = -module -avoid-version
