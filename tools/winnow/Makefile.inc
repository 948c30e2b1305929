bin_PROGRAMS += tools/winnow/winnow
tools_winnow_winnow_SOURCES = \
    tools/winnow/command.h \
    tools/winnow/compare/by_size.c tools/winnow/compare/by_size.h \
    tools/winnow/compare/job.c tools/winnow/compare/job.h \
    tools/winnow/compare/timing.c tools/winnow/compare/timing.h \
    tools/winnow/compare/compare.c \
    tools/winnow/compare/osu.c tools/winnow/compare/osu.h \
    tools/winnow/doctor/aggregators.c \
    tools/winnow/doctor/cuda.c \
    tools/winnow/doctor/doctor.c tools/winnow/doctor/doctor.h \
    tools/winnow/doctor/memory.c \
    tools/winnow/doctor/mpi.c \
    tools/winnow/doctor/net.c \
    tools/winnow/doctor/verbs.c \
    tools/winnow/info.c \
    tools/winnow/install.c tools/winnow/install.h \
    tools/winnow/launch/exports.c tools/winnow/launch/exports.h \
    tools/winnow/launch/launch.c tools/winnow/launch/launch.h \
    tools/winnow/launch/launcher.c tools/winnow/launch/launcher.h \
    tools/winnow/launch/obstacles.c tools/winnow/launch/obstacles.h \
    tools/winnow/launch/rewrite.c tools/winnow/launch/rewrite.h \
    tools/winnow/launch/syntax.c tools/winnow/launch/syntax.h \
    tools/winnow/main.c \
    tools/winnow/plan.c \
    tools/winnow/receipt.c tools/winnow/receipt.h \
    tools/winnow/run/job_options.c tools/winnow/run/job_options.h \
    tools/winnow/run/run.c \
    tools/winnow/run/system_info.c tools/winnow/run/system_info.h \
    tools/winnow/run/trials.c tools/winnow/run/trials.h \
    tools/winnow/slurm/allocation.c tools/winnow/slurm/allocation.h \
    tools/winnow/slurm/daemons.c tools/winnow/slurm/daemons.h \
    tools/winnow/slurm/step.c tools/winnow/slurm/step.h \
    tools/winnow/status/format.c tools/winnow/status/format.h \
    tools/winnow/status/status.c
tools_winnow_winnow_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS) \
    -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"'
tools_winnow_winnow_LDFLAGS = $(UCX_LDFLAGS)
tools_winnow_winnow_LDADD = tools/common/libcommon.la agg/control/libcontrol.la \
    tools/planner/libplanner.la agg/libagg.la \
    src/net/libnet.la src/net/libhost.la src/codec/libcodec.la src/base/libbase.la
