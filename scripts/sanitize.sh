# shellcheck shell=bash
# Runs tests on builds that the compiler's sanitizers watch, in build/asan and build/tsan.

# Between them these reach every room, with little starting of jobs.
ASAN_MPI_TESTS=(mpi_tests/test_{aggregated,gradients,placement,planned,sums,workers}.py)

# The tests that have threads: workers, a program's own, and the daemon's.
TSAN_UNIT_TESTS=unit_tests/base/test_workers
TSAN_MPI_TESTS=(mpi_tests/test_{aggd,aggregated,hosts,sums,workers}.py)

# sanitized_build NAME LIST
sanitized_build() {
    say "Building with -fsanitize=$2"
    build_in "$1" --enable-sanitize="$2" --with-check=yes --without-cuda MPICC=mpicc.openmpi \
        'CFLAGS=-O1 -g1' || {
        tally "$1" 1 0 0
        return 1
    }
}

stage_asan() {
    sanitized_build asan address,undefined || return 0
    check_stage asan
    # Winnow is preloaded ahead of the sanitizer, and Open MPI leaks.
    ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 \
        pytest_stage asan -n 2 --dist worksteal --build=build/asan "${ASAN_MPI_TESTS[@]}"
}

stage_tsan() {
    sanitized_build tsan thread || return 0
    check_stage tsan TESTS="$TSAN_UNIT_TESTS"
    TSAN_OPTIONS="halt_on_error=1:ignore_noninstrumented_modules=1" \
        pytest_stage tsan --build=build/tsan "${TSAN_MPI_TESTS[@]}"
}
