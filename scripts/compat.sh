# shellcheck shell=bash
# Runs the daemons and jobs of this tree with those of release 0.1.0, built from git's history.

COMPAT=build/compat
COMPAT_COMMIT=a65f85a9bbfbd50e0ae1c2607e5d5a4d78533d96

# Called as a condition, where `set -e` does not hold, so it checks each step.
compat_build() (
    rm -rf "$COMPAT/source" "$COMPAT/build" && mkdir -p "$COMPAT/source" "$COMPAT/build" &&
        git archive "$COMPAT_COMMIT" | tar -x -C "$COMPAT/source" &&
        cd "$COMPAT/source" && ./autogen.sh && cd ../build &&
        ../source/configure --prefix="$PWD/prefix" --without-cuda --with-check=no CFLAGS=-O1 \
            MPICC=mpicc.openmpi &&
        make -j"$JOBS" && make install && touch "built-$COMPAT_COMMIT"
)

# stage_compat [PYTEST-ARGUMENT...]
stage_compat() {
    if [[ ! -f $COMPAT/build/built-$COMPAT_COMMIT ]]; then
        say "Building release 0.1.0, which takes a git clone with its history"
        quietly "$COMPAT/build.log" compat_build || {
            tally compat 1 0 0
            return
        }
    fi
    say "Tests with release 0.1.0"
    pytest_stage compat --build=build/openmpi mpi_tests/compat "$@"
}
