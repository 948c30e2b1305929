# shellcheck shell=bash
# Makes the wheel in build/wheel, and tests the torch.distributed backend from it.

WHEEL_PACKAGES=(autoconf automake binutils gcc libc6-dev libtool make pkg-config
    libinih-dev libjansson-dev libsodium-dev libucx-dev)

# The RDMA libraries must match the host's drivers, and so must CUDA's.
NOT_IN_WHEEL=(libcuda.so.1 libibverbs.so.1 libmlx5.so.1 libefa.so.1 'libnl-*')

# wheel_build DIRECTORY
wheel_build() {
    rm -rf "$1" &&
        quietly build/wheel.log "$VENV/bin/pip" wheel --no-deps --wheel-dir "$1/plain" . &&
        PATH=$PWD/$VENV/bin:$PATH quietly build/auditwheel.log auditwheel repair \
            "${NOT_IN_WHEEL[@]/#/--exclude=}" --wheel-dir "$1" "$1"/plain/*.whl &&
        rm -r "$1/plain"
}

wheel_main() {
    need_packages "${WHEEL_PACKAGES[@]}"
    need_python_tools
    say "Making the wheel"
    wheel_build build/wheel
    ls build/wheel/*.whl
}

# stage_torch [all] [PYTEST-ARGUMENT...]: a short run has a wheel of its own, which is quick to build.
stage_torch() {
    local choice=(-k 'short and current') options='--without-cuda CFLAGS=-O0' wheels=build/quick-wheel

    if [[ ${1:-} == all ]]; then
        choice=() options="" wheels=build/wheel
        shift
    fi
    say "The wheel, under torchrun"
    if LIBWINNOW_CONFIGURE=$options wheel_build "$wheels"; then
        pytest_stage torch mpi_tests/torch --wheels="$wheels" "${choice[@]}" "$@"
    else
        tally torch 1 0 0
    fi
}
