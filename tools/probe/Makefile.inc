noinst_LTLIBRARIES += tools/probe/libinfer.la
tools_probe_libinfer_la_SOURCES = tools/probe/infer.c tools/probe/infer.h

PROBE_SOURCE_FILES = \
    tools/probe/job.c tools/probe/job.h \
    tools/probe/main.c \
    tools/probe/measure.c tools/probe/measure.h \
    tools/probe/stream.c tools/probe/stream.h \
    tools/probe/timing.c tools/probe/timing.h \
    tools/probe/topology.c tools/probe/topology.h
