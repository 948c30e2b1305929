# The C API that needs no MPI.
include_HEADERS += include/winnow_team.h
pkgconfig_DATA += winnow-team.pc

lib_LTLIBRARIES += team/libwinnow-team.la
team_libwinnow_team_la_SOURCES = \
    team/api.c \
    team/check.c team/check.h \
    team/lifetime.c team/lifetime.h \
    team/oob.c team/oob.h \
    team/progress.c team/progress.h \
    team/request.c team/request.h \
    team/runtime.c team/runtime.h \
    team/state.h
team_libwinnow_team_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,defs -Wl,-z,nodelete $(UCX_LDFLAGS)
team_libwinnow_team_la_LIBADD = src/sparsify/libapi.la src/sparsify/libsparsify.la $(CORE_PARTS)
