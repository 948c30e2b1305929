# shellcheck shell=bash
# Builds out of tree, in build/NAME, and installs in build/NAME/prefix.

BASE_PACKAGES=(autoconf automake gcc libc6-dev libtool make pkg-config
    libinih-dev libjansson-dev libopenmpi-dev openmpi-bin libsodium-dev libucx-dev)
TEST_PACKAGES=("${BASE_PACKAGES[@]}" binutils check gfortran iproute2 libibverbs-dev libmpich-dev
    mpich nftables spin)
MPIS=(openmpi mpich)
JOBS=$(nproc)

configure_in() (
    cd "$1" && ../../configure --prefix="$PWD/prefix" "${@:2}"
)

# build_configure NAME ARGUMENT...: configures, or brings an earlier result up to date.
build_configure() {
    local directory=build/$1
    shift
    [[ -x configure ]] || quietly build/autogen.log ./autogen.sh || return
    if [[ ! -f $directory/Makefile ]]; then
        quietly "$directory/configure.log" configure_in "$directory" "$@" || return
    fi
    # Left to a parallel make, this fails: config.status starts a make that loses the job server.
    quietly "$directory/refresh.log" make -C "$directory" Makefile
}

# build_in NAME ARGUMENT...: with the test programs.
build_in() {
    local directory=build/$1

    build_configure "$@" &&
        quietly "$directory/make.log" make -C "$directory" -j"$JOBS" check TESTS= &&
        quietly "$directory/install.log" make -C "$directory" install
}

# build_for MPI: the unit tests and the GPU's kernels use no MPI, so only one build has all of them.
build_for() {
    local options=(--with-check=yes 'CFLAGS=-O2 -g1')

    [[ $1 == openmpi ]] || options=(--with-check=no --with-cuda-archs=80 CFLAGS=-O1)
    say "Building for $1"
    build_in "$1" --enable-werror --enable-assertions "${options[@]}" "MPICC=mpicc.$1"
}

build_main() {
    local mpi

    need_packages "${TEST_PACKAGES[@]}"
    for mpi in "${MPIS[@]}"; do
        build_for "$mpi"
    done
}
