bin_PROGRAMS += tools/winnow-bench
tools_winnow_bench_SOURCES = \
    tools/bench/buffers.c tools/bench/buffers.h \
    tools/bench/datatype.c tools/bench/datatype.h \
    tools/bench/main.c \
    tools/bench/measure.c tools/bench/measure.h \
    tools/bench/message.c tools/bench/message.h \
    tools/bench/options.c tools/bench/options.h \
    tools/bench/output.c tools/bench/output.h \
    tools/bench/pattern.c tools/bench/pattern.h
tools_winnow_bench_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
# Winnow comes ahead of the MPI, so that MPI_Allreduce binds to it without a preload.
tools_winnow_bench_LDADD = pmpi/libwinnow.la $(MPI_LIBS) -lm

# Libtool makes a shared object only when it has an -rpath; nothing is installed there.
check_LTLIBRARIES += mpi_tests/bench_fault.la
mpi_tests_bench_fault_la_SOURCES = mpi_tests/bench_fault.c
mpi_tests_bench_fault_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
mpi_tests_bench_fault_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
mpi_tests_bench_fault_la_LIBADD = $(MPI_LIBS)
