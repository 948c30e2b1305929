# Ordinary MPI programs. `make check` builds them, and pytest runs them under the preload.
MPI_TEST_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
MPI_TEST_LIBS = mpi_tests/libsupport.la $(MPI_LIBS)

check_LTLIBRARIES += mpi_tests/libsupport.la
mpi_tests_libsupport_la_SOURCES = \
    mpi_tests/support/test_buffer.c mpi_tests/support/test_buffer.h \
    mpi_tests/support/harness.c mpi_tests/support/harness.h \
    mpi_tests/support/oracle.c mpi_tests/support/oracle.h \
    mpi_tests/support/test_sum.c mpi_tests/support/test_sum.h \
    mpi_tests/support/usage.c mpi_tests/support/usage.h
mpi_tests_libsupport_la_CPPFLAGS = $(MPI_TEST_CPPFLAGS)

check_PROGRAMS += mpi_tests/programs/communicators
mpi_tests_programs_communicators_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_communicators_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/lane_holder
mpi_tests_programs_lane_holder_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_lane_holder_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/digest
mpi_tests_programs_digest_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_digest_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/errors
mpi_tests_programs_errors_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_errors_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/guest
mpi_tests_programs_guest_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_guest_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/applications
mpi_tests_programs_applications_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_applications_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/unseen_init
mpi_tests_programs_unseen_init_SOURCES = \
    mpi_tests/programs/applications.c mpi_tests/programs/unseen_init.c
mpi_tests_programs_unseen_init_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_unseen_init_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/horovod_op
mpi_tests_programs_horovod_op_LDFLAGS = -export-dynamic
mpi_tests_programs_horovod_op_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_horovod_op_LDADD = $(MPI_TEST_LIBS)

# -rpath makes libtool build a shared object, although it is never installed.
check_LTLIBRARIES += mpi_tests/programs/pmpi_tool.la
mpi_tests_programs_pmpi_tool_la_SOURCES = mpi_tests/programs/pmpi_tool.c
mpi_tests_programs_pmpi_tool_la_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_pmpi_tool_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
mpi_tests_programs_pmpi_tool_la_LIBADD = $(MPI_LIBS)

check_PROGRAMS += mpi_tests/programs/mistakes
mpi_tests_programs_mistakes_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_mistakes_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/observe
mpi_tests_programs_observe_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_observe_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/placement
mpi_tests_programs_placement_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_placement_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/passing
mpi_tests_programs_passing_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_passing_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/progress
mpi_tests_programs_progress_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_progress_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/sizes
mpi_tests_programs_sizes_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_sizes_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/sums
mpi_tests_programs_sums_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_sums_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/latency
mpi_tests_programs_latency_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_latency_LDADD = $(MPI_LIBS)

check_PROGRAMS += mpi_tests/programs/workers
mpi_tests_programs_workers_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_workers_LDADD = $(MPI_TEST_LIBS)

# test_api.py builds this against the installed library. Here it only meets the warnings and linters.
check_LTLIBRARIES += mpi_tests/programs/libapi.la
mpi_tests_programs_libapi_la_SOURCES = mpi_tests/programs/api.c
mpi_tests_programs_libapi_la_CPPFLAGS = $(MPI_TEST_CPPFLAGS) -I$(top_srcdir)/include

if HAVE_CUDA
CUDA_TEST_CPPFLAGS = $(MPI_TEST_CPPFLAGS) $(CUDA_CPPFLAGS)
cuda_test_sources = \
    mpi_tests/cuda/gpu.c mpi_tests/cuda/gpu.h \
    mpi_tests/cuda/sum.c mpi_tests/cuda/sum.h

check_PROGRAMS += mpi_tests/cuda/errors
mpi_tests_cuda_errors_SOURCES = mpi_tests/cuda/errors.c $(cuda_test_sources)
mpi_tests_cuda_errors_CPPFLAGS = $(CUDA_TEST_CPPFLAGS)
mpi_tests_cuda_errors_LDADD = $(MPI_TEST_LIBS) $(CUDA_LIBS)

check_PROGRAMS += mpi_tests/cuda/collectives
mpi_tests_cuda_collectives_SOURCES = mpi_tests/cuda/collectives.c $(cuda_test_sources)
mpi_tests_cuda_collectives_CPPFLAGS = $(CUDA_TEST_CPPFLAGS)
mpi_tests_cuda_collectives_LDADD = $(MPI_TEST_LIBS) $(CUDA_LIBS)

check_PROGRAMS += mpi_tests/cuda/team
mpi_tests_cuda_team_SOURCES = mpi_tests/cuda/team.c mpi_tests/cuda/gpu.c
mpi_tests_cuda_team_CPPFLAGS = $(CUDA_TEST_CPPFLAGS)
mpi_tests_cuda_team_LDFLAGS = -no-install
mpi_tests_cuda_team_LDADD = team/libwinnow-team.la $(MPI_TEST_LIBS) $(CUDA_LIBS)

check_PROGRAMS += mpi_tests/cuda/late
mpi_tests_cuda_late_CPPFLAGS = $(CUDA_TEST_CPPFLAGS)
mpi_tests_cuda_late_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/cuda/sums
mpi_tests_cuda_sums_SOURCES = mpi_tests/cuda/sums.c $(cuda_test_sources)
mpi_tests_cuda_sums_CPPFLAGS = $(CUDA_TEST_CPPFLAGS)
mpi_tests_cuda_sums_LDADD = $(MPI_TEST_LIBS) $(CUDA_LIBS)

# The emulated driver, libcuda.so.1. Nothing links it: the tests put it on LD_LIBRARY_PATH.
check_LTLIBRARIES += mpi_tests/cuda/driver/libcuda.la
mpi_tests_cuda_driver_libcuda_la_SOURCES = \
    mpi_tests/cuda/driver/context.c \
    mpi_tests/cuda/driver/copy.c \
    mpi_tests/cuda/driver/driver.h \
    mpi_tests/cuda/driver/faults.c mpi_tests/cuda/driver/faults.h \
    mpi_tests/cuda/driver/kernels.c \
    mpi_tests/cuda/driver/memory.c \
    mpi_tests/cuda/driver/stream.c
mpi_tests_cuda_driver_libcuda_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
mpi_tests_cuda_driver_libcuda_la_LDFLAGS = -version-info 1 -rpath $(abs_builddir)
mpi_tests_cuda_driver_libcuda_la_LIBADD = src/codec/libcodec.la
endif

check_PROGRAMS += mpi_tests/programs/daemon_faults
mpi_tests_programs_daemon_faults_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_daemon_faults_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/hybrid
mpi_tests_programs_hybrid_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_hybrid_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/planned
mpi_tests_programs_planned_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_planned_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/gradients
mpi_tests_programs_gradients_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_gradients_LDADD = $(MPI_TEST_LIBS) -lm

check_PROGRAMS += mpi_tests/programs/stalls
mpi_tests_programs_stalls_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_stalls_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/faults
mpi_tests_programs_faults_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_faults_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/injection/set_up
mpi_tests_injection_set_up_SOURCES = \
    mpi_tests/injection/injector.c mpi_tests/injection/injector.h \
    mpi_tests/injection/set_up.c \
    mpi_tests/injection/stand_ins.c
mpi_tests_injection_set_up_CPPFLAGS = $(MPI_TEST_CPPFLAGS) $(UCX_CPPFLAGS)
mpi_tests_injection_set_up_LDFLAGS = -export-dynamic $(UCX_LDFLAGS)
mpi_tests_injection_set_up_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/soak/soak
mpi_tests_soak_soak_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_soak_soak_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/steady_state
mpi_tests_programs_steady_state_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_steady_state_LDFLAGS = -export-dynamic
mpi_tests_programs_steady_state_LDADD = $(MPI_TEST_LIBS)

check_LTLIBRARIES += mpi_tests/programs/slow_stderr.la
mpi_tests_programs_slow_stderr_la_SOURCES = mpi_tests/programs/slow_stderr.c
mpi_tests_programs_slow_stderr_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

check_PROGRAMS += mpi_tests/programs/one_host
mpi_tests_programs_one_host_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_one_host_LDADD = $(MPI_TEST_LIBS) -lm

check_PROGRAMS += mpi_tests/programs/spawn
mpi_tests_programs_spawn_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_spawn_LDADD = $(MPI_LIBS)

check_PROGRAMS += mpi_tests/programs/network
mpi_tests_programs_network_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_network_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/caller
mpi_tests_programs_caller_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_caller_LDADD = $(MPI_TEST_LIBS) -lm

check_PROGRAMS += mpi_tests/programs/sessions
mpi_tests_programs_sessions_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_sessions_LDADD = $(MPI_LIBS)

check_PROGRAMS += mpi_tests/programs/collectives
mpi_tests_programs_collectives_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_collectives_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/iallreduce
mpi_tests_programs_iallreduce_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_iallreduce_LDADD = $(MPI_TEST_LIBS)

check_PROGRAMS += mpi_tests/programs/team
mpi_tests_programs_team_SOURCES = mpi_tests/programs/team.c mpi_tests/support/test_team.h
mpi_tests_programs_team_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
mpi_tests_programs_team_LDFLAGS = -no-install
mpi_tests_programs_team_LDADD = team/libwinnow-team.la $(MPI_TEST_LIBS)

# Libtool makes a shared object only when it has an -rpath; nothing is installed there.
check_LTLIBRARIES += mpi_tests/programs/bench_fault.la
mpi_tests_programs_bench_fault_la_SOURCES = mpi_tests/programs/bench_fault.c
mpi_tests_programs_bench_fault_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
mpi_tests_programs_bench_fault_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
mpi_tests_programs_bench_fault_la_LIBADD = $(MPI_LIBS)
