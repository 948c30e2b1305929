# shellcheck shell=bash
# Runs tests on builds that the compiler's sanitizers watch, in build/asan and build/tsan.

# A short run leaves out the engine's slowest suites, for which the simulation stands in, and takes
# one or two of the MPI tests in each file.
ASAN_SLOW_SUITES='agg/test_(client|owner_map|coll|exchange|loss|plan|scale)$'
ASAN_SHORT='openmpi-2-tcp or uneven or ab-0 or subsets or dense_then_sparse or (saves_bytes and abc)'
ASAN_MPI_TESTS=(mpi_tests/cases/test_{aggregated,gradients,placement,planned,sums,workers}.py)

# The tests that have threads: workers, a program's own, and the daemon's. Under TSan the daemon
# takes too long to open all of its 64 lanes.
TSAN_UNIT_TESTS='unit_tests/base/test_workers unit_tests/agg/test_local'
TSAN_MPI_TESTS=(mpi_tests/cases/test_{aggd,aggregated,workers}.py
    --deselect mpi_tests/cases/test_aggd.py::test_jobs_are_limited
    mpi_tests/cases/test_applications.py::test_threads_enter_overlapping_communicators_in_a_circle
    mpi_tests/cases/test_sums.py::test_communicators_and_threads)

# sanitized_build NAME LIST
sanitized_build() {
    say "Building with -fsanitize=$2"
    build_in "$1" --enable-sanitize="$2" --with-check=yes --without-cuda MPICC=mpicc.openmpi \
        --enable-assertions 'CFLAGS=-O1 -g1' || {
        tally "$1" 1 0 0
        return 1
    }
}

# stage_asan [all]
stage_asan() {
    local suites=() choice=()

    [[ $* == all || $# == 0 ]] || die "./dev test asan takes only \"all\", not \"$*\""
    sanitized_build asan address,undefined || return 0
    if (($# == 0)); then
        suites=("TESTS=$(cd build/asan && find unit_tests -name 'test_*' -type f -executable |
            grep -Ev "$ASAN_SLOW_SUITES" | xargs)")
        choice=(-k "$ASAN_SHORT")
    fi
    # The sanitizer misjudges the thread-local storage of a library that is opened late, as UCX is,
    # and its leak check can then crash.
    ASAN_OPTIONS=intercept_tls_get_addr=0 check_stage asan "${suites[@]}"
    # Winnow is preloaded ahead of the sanitizer, and Open MPI leaks.
    ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 pytest_stage asan -n 2 --dist worksteal \
        --build=build/asan "${choice[@]}" "${ASAN_MPI_TESTS[@]}"
}

# stage_tsan [PYTEST-ARGUMENT...]
stage_tsan() {
    sanitized_build tsan thread || return 0
    check_stage tsan TESTS="$TSAN_UNIT_TESTS"
    # UCX's hooks on mmap and madvise go round the sanitizer's, and crash it as a thread ends.
    UCX_MEM_EVENTS=no TSAN_OPTIONS="halt_on_error=1:ignore_noninstrumented_modules=1" \
        pytest_stage tsan -n 2 --dist worksteal --build=build/tsan "${TSAN_MPI_TESTS[@]}" "$@"
}
