noinst_LTLIBRARIES += tools/probe/libinfer.la
tools_probe_libinfer_la_SOURCES = tools/probe/infer.c tools/probe/infer.h

bin_PROGRAMS += tools/winnow-probe
tools_winnow_probe_SOURCES = \
    tools/probe/job.c tools/probe/job.h \
    tools/probe/main.c \
    tools/probe/measure.c tools/probe/measure.h \
    tools/probe/stream.c tools/probe/stream.h \
    tools/probe/timing.c tools/probe/timing.h \
    tools/probe/topology.c tools/probe/topology.h
tools_winnow_probe_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/include $(MPI_CPPFLAGS)
# Winnow comes ahead of the MPI, so that MPI_Allreduce binds to it without a preload.
tools_winnow_probe_LDADD = tools/probe/libinfer.la tools/common/libcommon.la src/base/libbase.la \
    pmpi/libwinnow.la $(MPI_LIBS) -lm
